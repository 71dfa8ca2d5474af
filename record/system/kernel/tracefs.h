// libtracefs and libtraceevent, loaded only when the kernel is traced.
#pragma once

#include <kbuffer.h>
#include <stdint.h>
#include <tracefs.h>

#include "utils/error.h"

#define TRACEFS_FUNCTIONS(X)                                                                           \
	X(kbuffer_alloc)                                                                               \
	X(kbuffer_free)                                                                                \
	X(kbuffer_load_subbuffer)                                                                      \
	X(kbuffer_missed_events)                                                                       \
	X(kbuffer_next_event) X(kbuffer_read_event) X(tep_alloc) X(tep_find_any_field) X(tep_free)     \
		X(tep_parse_format) X(tracefs_cpu_close) X(tracefs_cpu_open) X(tracefs_cpu_read)       \
			X(tracefs_cpu_read_size) X(tracefs_event_file_read) X(tracefs_instance_create) \
				X(tracefs_instance_destroy) X(tracefs_instance_file_open)              \
					X(tracefs_instance_file_read) X(tracefs_instance_file_write)   \
						X(tracefs_instance_free) X(tracefs_set_tracing_dir)

extern struct tracefs_library {
#define X(name) __typeof__(name) *(name);
	TRACEFS_FUNCTIONS(X)
#undef X
} ftrace;

// Loads the libraries, and finds the kernel's tracing directory. Gives a descriptor of that directory,
// which must stay open.
struct error *tracefs_open(int *directory);

// Without the white space at its ends; for g_free(). NULL if it cannot be read.
char *tracefs_read(struct tracefs_instance *instance, const char *file);
// NULL if the kernel has no such event. It lives as long as `parser`.
struct tep_event *tracefs_format(struct tep_handle *parser, const char *group, const char *name);

// 0 if the field is not within the `size` bytes of the event.
uint64_t field_number(const struct tep_format_field *field, const uint8_t *event, size_t size);

// libtracefs and libtraceevent, loaded only when they are needed, and the kernel's events as they give them.
#pragma once

#include <kbuffer.h>
#include <stdint.h>
#include <tracefs.h>

#include "trace/event_type.h"
#include "utils/error.h"

#define TRACEFS_FUNCTIONS(X)           \
	X(kbuffer_alloc)               \
	X(kbuffer_free)                \
	X(kbuffer_load_subbuffer)      \
	X(kbuffer_missed_events)       \
	X(kbuffer_next_event)          \
	X(kbuffer_read_event)          \
	X(tep_alloc)                   \
	X(tep_find_any_field)          \
	X(tep_free)                    \
	X(tep_parse_format)            \
	X(tracefs_cpu_close)           \
	X(tracefs_cpu_open)            \
	X(tracefs_cpu_read)            \
	X(tracefs_cpu_read_size)       \
	X(tracefs_event_file_read)     \
	X(tracefs_instance_create)     \
	X(tracefs_instance_destroy)    \
	X(tracefs_instance_file_open)  \
	X(tracefs_instance_file_read)  \
	X(tracefs_instance_file_write) \
	X(tracefs_instance_free)       \
	X(tracefs_set_tracing_dir)

extern struct tracefs_library {
#define X(name) __typeof__(name) *(name);
	TRACEFS_FUNCTIONS(X)
#undef X
} ftrace;

struct error *ftrace_load(void);

// Takes the text of a "format" file. NULL if it is not one. The result lives as long as `parser`.
struct tep_event *ftrace_parse_format(struct tep_handle *parser, const char *group, const char *text);
// 0 if the field is not within the `size` bytes of the event.
uint64_t ftrace_number(const struct tep_format_field *field, const uint8_t *event, size_t size);

// A tracepoint's fields, as struct event_field.
GArray *ftrace_describe_fields(const struct tep_event *format);
// Lays out one event's values as those `fields` say.
void ftrace_append_fields(const struct tep_event *format, const struct event_field *fields,
			  const uint8_t *event, size_t size, GByteArray *payload);

// Of funcgraph_entry or funcgraph_exit. `type` and `tid` are where every event has them.
struct call_format {
	int id;
	const struct tep_format_field *type, *tid, *address, *depth;
};

// False if `event` is NULL or lacks a field.
bool ftrace_find_call_format(struct tep_event *event, struct call_format *format);

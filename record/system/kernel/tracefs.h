// The running kernel's tracing directory.
#pragma once

#include "trace/kernel/ftrace.h"

// Also loads the libraries. Gives a descriptor of the directory, which must stay open.
struct error *tracefs_open(int *directory);

// Without the white space at its ends; for g_free(). NULL if it cannot be read.
char *tracefs_read(struct tracefs_instance *instance, const char *file);
// NULL if the kernel has no such event. It lives as long as `parser`.
struct tep_event *tracefs_format(struct tep_handle *parser, const char *group, const char *name);

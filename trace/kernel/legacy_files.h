// The kernel's calls and tracepoints in a recording of uftrace's: kernel-cpuN.dat, which holds raw pages.
#pragma once

#include "trace/store.h"

#define KERNEL_FORMATS_FILE "kernel_header"

// `formats` is the text of that file. Events come a processor at a time.
struct error *kernel_files_read(struct trace *trace, const char *formats,
				void (*add)(void *context, uint32_t tid, const struct side_event *event),
				void *context);

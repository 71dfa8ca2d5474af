// All that needs the kernel's tracefs: --syscalls, -E NAME@kernel, -k and -K. A build may leave it out.
#pragma once

#include "record/system/perf.h"
#include "record/system/system.h"
#include "record/system/timeline.h"

struct kernel;

// `patterns` holds the strings of -E that had "@kernel", without it.
struct error *kernel_create(const struct job *job, const GPtrArray *patterns, struct kernel **ret);
void kernel_destroy(struct kernel *kernel);

// `tids` holds pid_t, which `perf` follows already.
struct error *kernel_start(struct kernel *kernel, struct perf *perf, const GArray *tids,
			   const struct system_outputs *outputs);
void kernel_enable(struct kernel *kernel, bool on);
// For the buffers that are not perf's; see graph_read().
uint64_t kernel_read(struct kernel *kernel, uint64_t horizon, struct batch *batch);
void kernel_add(struct kernel *kernel, struct timeline *timeline, struct moment moment,
		const struct perf_event_header *record);

struct error *kernel_list_tracepoints(struct output *out);

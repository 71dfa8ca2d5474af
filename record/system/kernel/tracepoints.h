// -E GROUP:NAME@kernel: the kernel's tracepoints, as events with their fields.
#pragma once

#include "record/system/kernel/tracefs.h"
#include "record/system/perf.h"
#include "record/system/system.h"
#include "record/system/timeline.h"

struct tracepoints;

// `patterns` holds strings, without "@kernel". Fails if one matches nothing.
struct error *tracepoints_create(struct tep_handle *parser, const GPtrArray *patterns,
				 enum pattern_syntax syntax, struct tracepoints **ret);
void tracepoints_destroy(struct tracepoints *tracepoints);
DEFINE_SCOPED(tracepoints, tracepoints_destroy)

void tracepoints_describe(struct tracepoints *tracepoints, struct event_registry *registry);
bool tracepoints_follow(struct tracepoints *tracepoints, struct perf *perf, pid_t tid);
void tracepoints_add(struct tracepoints *tracepoints, struct timeline *timeline, struct moment moment,
		     struct perf_sample sample);

// "GROUP:NAME" for each that the kernel has; for g_strfreev().
char **tracepoints_list(void);

// perf-cpuN.dat: the scheduling and task events in a recording of uftrace's.
#pragma once

#include "trace/trace.h"

struct perf_event {
	uint64_t time;
	uint32_t tid;
	uint32_t notice;
	char name[17]; // NOTICE_TASK_NAME
};

// The names of the perf-cpuN.dat files, in CPU order.
GPtrArray *perf_file_names(const struct trace *trace);
uint32_t perf_file_cpu(const char *name);
void perf_file_read(const struct trace *trace, const char *name,
		    void (*visit)(const struct perf_event *event, void *context), void *context);

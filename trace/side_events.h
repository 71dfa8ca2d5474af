// What is recorded beside the tasks' own events, in either format: the kernel's scheduling and task
// events, the names of probes, and extern.dat.
#pragma once

#include "trace/filter_options.h"
#include "trace/source.h"

struct perf_event {
	uint64_t time;
	uint32_t tid;
	uint32_t notice;
	char name[17]; // NOTICE_TASK_NAME
};

// The names of the perf-cpuN.dat files, in CPU order.
GPtrArray *perf_file_names(const struct trace *trace);
void perf_file_read(const struct trace *trace, const char *name,
		    void (*visit)(const struct perf_event *event, void *context), void *context);

void side_events_load(struct trace *trace);
// Fills in each task's cpu_stays.
void side_events_find_cpus(const struct trace *trace);

// Takes `inner`, and merges the task's kernel events into its steps. Without `keeps_task_events`, only the
// kernel's calls and tracepoints.
struct source *side_source_create(struct source *inner, const struct reading *reading,
				  const struct task *task, const struct filter_options *options,
				  bool keeps_task_events);

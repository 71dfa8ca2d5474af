// What is recorded beside the tasks' own events, in either format: the kernel's scheduling and task
// events, the names of probes, and extern.dat.
#pragma once

#include "trace/filter_options.h"
#include "trace/source.h"

void side_events_load(struct trace *trace);

// Takes `inner`, and merges the task's kernel events into its steps. Without `keeps_task_events`, only the
// kernel's calls and tracepoints.
struct source *side_source_create(struct source *inner, const struct reading *reading,
				  const struct task *task, const struct filter_options *options,
				  bool keeps_task_events);

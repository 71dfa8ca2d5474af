// --syscalls: the raw_syscalls tracepoints, as calls with arguments and results. libmcount's own are left
// out.
#pragma once

#include "record/system/kernel/functions.h"
#include "record/system/kernel/tracefs.h"
#include "record/system/perf.h"
#include "record/system/timeline.h"

struct syscalls;

// Without `functions` it shows no call, and only mutes the timeline during libmcount's.
struct error *syscalls_create(struct tep_handle *parser, struct kernel_functions *functions,
			      struct syscalls **ret);
void syscalls_destroy(struct syscalls *syscalls);

bool syscalls_follow(struct syscalls *syscalls, struct perf *perf, pid_t tid);
// Finds libmcount in a process that was running before it was followed.
void syscalls_scan_process(struct syscalls *syscalls, pid_t pid);
// Takes any record, and ignores those that are not its business.
void syscalls_add(struct syscalls *syscalls, struct timeline *timeline, struct moment moment,
		  const struct perf_event_header *record);

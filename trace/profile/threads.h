// Time and calls for each thread. A thread that goes through an exec stays one row.
#pragma once

#include "trace/profile/stats.h"

struct thread_row {
	const struct trace_task *first_task;
	const struct trace_task *last_task; // its name is the thread's
	uint64_t calls;
	uint64_t total;   // in calls
	uint64_t span;    // from its first event to its last
	uint64_t off_cpu; // of either
};

struct thread_profile {
	struct thread_row *rows; // of the threads that have an event, in the order in which they began
	size_t count;
	struct profile_totals totals;
};

// Of `flags` (enum stats_flag), only STATS_COMPENSATE has an effect.
struct error *thread_profile_collect(struct trace *trace, const struct filter_options *filter, unsigned flags,
				     struct thread_profile **ret);
void thread_profile_destroy(struct thread_profile *profile);
DEFINE_SCOPED(thread_profile, thread_profile_destroy)

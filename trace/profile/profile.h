// Statistics for each function name, over all tasks.
#pragma once

#include "trace/profile/stats.h"

struct profile_row {
	uint32_t name;     // see trace/names.h
	uint32_t function; // one of those that have this name
	struct call_stats stats;
};

struct profile {
	struct profile_row *rows; // in no useful order
	size_t count;
	struct profile_totals totals;
};

// `flags`: enum stats_flag.
struct error *profile_collect(struct trace *trace, const struct filter_options *filter, unsigned flags,
			      struct profile **ret);
void profile_destroy(struct profile *profile);
DEFINE_SCOPED(profile, profile_destroy)

// The same in steps, for a recording that is still growing.
struct profiler;

struct profiler *profiler_create(struct trace *trace, unsigned flags);
void profiler_destroy(struct profiler *profiler);
DEFINE_SCOPED(profiler, profiler_destroy)

// Reads up to the next EVENT_IDLE (true) or the end (false).
bool profiler_read(struct profiler *profiler, struct walk *walk);
// The calls that ended since the previous take.
struct profile *profiler_take(struct profiler *profiler);

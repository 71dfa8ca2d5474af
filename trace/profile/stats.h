// What is known about a set of calls: those of one function, or of one node of a call tree.
#pragma once

#include "trace/cpus.h"
#include "trace/profile/histogram.h"
#include "trace/walk.h"

// Sums and counts are always kept. The rest costs time for every call, so ask only for what is shown.
enum stats_flag {
	STATS_SPREAD = 1 << 0,     // minimum, maximum and deviation
	STATS_HISTOGRAM = 1 << 1,  // of total times, for percentiles; implies STATS_SPREAD
	STATS_COMPENSATE = 1 << 2, // subtract the recorded cost of the hooks from every time
	STATS_CPUS = 1 << 3,       // in a profile only; implies STATS_SPREAD
};

struct time_spread {
	uint64_t min, max;
	uint64_t min_start, max_start; // when those calls began
	double sum, sum_of_squares;
};

struct call_spread {
	uint64_t count;
	struct time_spread total, self;
	struct histogram histogram;
	struct cpu_list *cpus; // or NULL
};

// All zeros is empty. Times are signed because compensation can overshoot on any one call.
struct call_stats {
	uint64_t calls;   // that were timed
	uint64_t counted; // calls that were only counted
	int64_t total;
	int64_t nested; // the part of `total` spent inside another call of the same function
	int64_t self;
	struct call_spread *spread; // NULL unless it was asked for and a call was timed
};

static inline uint64_t time_at_least_zero(int64_t time)
{
	return time > 0 ? time : 0;
}

static inline uint64_t stats_total(const struct call_stats *stats)
{
	return time_at_least_zero(stats->total - stats->nested);
}

static inline uint64_t stats_self(const struct call_stats *stats)
{
	return time_at_least_zero(stats->self);
}

void time_spread_merge(struct time_spread *spread, const struct time_spread *other);
void stats_add_spread(struct call_stats *stats);       // an empty one
struct cpu_list *stats_cpus(struct call_stats *stats); // made on first use; needs a spread
void stats_merge(struct call_stats *stats, const struct call_stats *other);
void stats_clear(struct call_stats *stats);

// The whole of a walk, for judging how far its times can be trusted.
struct profile_totals {
	uint64_t hooked_calls; // timed, and not made up by the reader
	uint64_t counted_calls;
	uint64_t time; // in outermost calls
};

void profile_totals_add(struct profile_totals *totals, uint32_t function, const struct call_stats *stats);

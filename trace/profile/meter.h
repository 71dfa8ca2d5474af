// Turns LEAVE events into statistics. This runs for every call, which is why it is all inline.
#pragma once

#include "trace/profile/stats.h"
#include "trace/walk_burst.h"

// A collector keeps a small number of its own in the low bits of each frame's word. The bits above count
// the calls made so far below that frame, when compensating.
#define FRAME_TAG_BITS 28
#define FRAME_TAG_MASK ((1U << FRAME_TAG_BITS) - 1)

#define PS_PER_NS 1000
#define MAX_HOOK_COST_PS 100000000 // keeps a damaged figure from overflowing the sums

struct meter {
	unsigned flags;      // enum stats_flag
	uint64_t inside_ps;  // the part of one call's hooks that falls in its own duration
	uint64_t outside_ps; // the part that falls in its caller
};

static inline struct meter meter_for(const struct trace *trace, unsigned flags)
{
	int64_t inside = info_number(trace_info(trace), INFO_HOOK_COST_INSIDE);
	int64_t outside = info_number(trace_info(trace), INFO_HOOK_COST_OUTSIDE);
	return (struct meter){ flags, CLAMP(inside, 0, MAX_HOOK_COST_PS),
			       CLAMP(outside, 0, MAX_HOOK_COST_PS) };
}

// The time that hooks added to this call. It is taken off what the caller sees as its children, too.
BURST_INLINE uint64_t meter_take_overhead(const struct meter *meter, const struct event *leave)
{
	if (function_is_off_cpu(leave->function))
		return 0;
	struct frame *frame = leave->frame;
	uint64_t own = !(leave->flags & EVENT_UNCOUNTED);
	uint64_t below = frame->word >> FRAME_TAG_BITS;
	uint64_t ps = (own + below) * meter->inside_ps + below * meter->outside_ps;
	uint64_t overhead = (ps + PS_PER_NS / 2) / PS_PER_NS;
	frame[-1].word += (own + below) << FRAME_TAG_BITS;
	frame[-1].children -= overhead;
	return overhead;
}

BURST_INLINE void time_spread_add(struct time_spread *spread, int64_t time, uint64_t start)
{
	uint64_t shown = time_at_least_zero(time);
	double real = (int64_t)shown;
	// A tie counts only if this call is the earlier one.
	if (G_UNLIKELY(shown < spread->min + (start < spread->min_start) ||
		       shown + (start < spread->max_start) > spread->max))
		time_spread_merge(spread, &(struct time_spread){ shown, shown, start, start, 0, 0 });
	spread->sum += real;
	spread->sum_of_squares += real * real;
}

// Returns the call's total time. Every LEAVE of a walk has to come through here.
BURST_INLINE int64_t meter_add(const struct meter *meter, const struct event *leave, struct call_stats *stats)
{
	int64_t total = leave->duration;
	int64_t self = event_self_time(leave);
	if (G_UNLIKELY(meter->flags & STATS_COMPENSATE)) {
		total -= meter_take_overhead(meter, leave);
		self = total - leave->frame->children;
	}
	stats->total += total;
	stats->self += self;
	if (G_UNLIKELY(leave->flags & EVENT_UNCOUNTED))
		return total;

	stats->calls++;
	if (meter->flags & (STATS_SPREAD | STATS_HISTOGRAM | STATS_CPUS)) {
		if (G_UNLIKELY(!stats->spread))
			stats_add_spread(stats);
		struct call_spread *spread = stats->spread;
		spread->count++;
		time_spread_add(&spread->total, total, leave->frame->start);
		time_spread_add(&spread->self, self, leave->frame->start);
		if (meter->flags & STATS_HISTOGRAM)
			histogram_add(&spread->histogram, time_at_least_zero(total));
	}
	return total;
}

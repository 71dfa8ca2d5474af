#include "trace/profile/stats.h"

#define PS_PER_NS 1000
#define MAX_HOOK_COST_PS 100000000 // keeps a damaged figure from overflowing the sums

struct meter meter_for(const struct trace *trace, unsigned flags)
{
	const struct info *info = trace_info(trace);
	int64_t inside = info_number(info, INFO_HOOK_COST_INSIDE);
	int64_t outside = info_number(info, INFO_HOOK_COST_OUTSIDE);
	return (struct meter){
		.flags = flags,
		.inside_ps = CLAMP(inside, 0, MAX_HOOK_COST_PS),
		.outside_ps = CLAMP(outside, 0, MAX_HOOK_COST_PS),
	};
}

static void time_spread_merge(struct time_spread *spread, const struct time_spread *other)
{
	// Of equally long calls the earliest is kept, in whatever order the tasks were read.
	if (other->min < spread->min || (other->min == spread->min && other->min_start < spread->min_start)) {
		spread->min = other->min;
		spread->min_start = other->min_start;
	}
	if (other->max > spread->max || (other->max == spread->max && other->max_start < spread->max_start)) {
		spread->max = other->max;
		spread->max_start = other->max_start;
	}
	spread->sum += other->sum;
	spread->sum_of_squares += other->sum_of_squares;
}

static inline void time_spread_add(struct time_spread *spread, int64_t time, uint64_t start)
{
	uint64_t shown = time_at_least_zero(time);
	double real = (int64_t)shown;
	if (G_UNLIKELY(shown <= spread->min || shown >= spread->max)) {
		time_spread_merge(spread,
				  &(struct time_spread){ shown, shown, start, start, real, real * real });
		return;
	}
	spread->sum += real;
	spread->sum_of_squares += real * real;
}

static struct call_spread *spread_of(struct call_stats *stats)
{
	if (G_UNLIKELY(!stats->spread)) {
		struct time_spread empty = { .min = UINT64_MAX,
					     .min_start = UINT64_MAX,
					     .max_start = UINT64_MAX };
		stats->spread = g_new(struct call_spread, 1);
		*stats->spread = (struct call_spread){ .total = empty, .self = empty };
	}
	return stats->spread;
}

// The time that hooks added to this call. It is taken off what the caller sees as its children, too.
static uint64_t take_overhead(const struct meter *meter, const struct event *leave)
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

int64_t meter_add_in_detail(const struct meter *meter, const struct event *leave, struct call_stats *stats)
{
	int64_t total = leave->duration;
	int64_t self = event_self_time(leave);
	if (meter->flags & STATS_COMPENSATE) {
		total -= take_overhead(meter, leave);
		self = total - leave->frame->children;
	}
	stats->total += total;
	stats->self += self;
	if (leave->flags & EVENT_UNCOUNTED)
		return total;

	stats->calls++;
	if (meter->flags & (STATS_SPREAD | STATS_HISTOGRAM)) {
		struct call_spread *spread = spread_of(stats);
		spread->count++;
		time_spread_add(&spread->total, total, leave->frame->start);
		time_spread_add(&spread->self, self, leave->frame->start);
		if (meter->flags & STATS_HISTOGRAM)
			histogram_add(&spread->histogram, time_at_least_zero(total));
	}
	return total;
}

void stats_merge(struct call_stats *stats, const struct call_stats *other)
{
	stats->calls += other->calls;
	stats->counted += other->counted;
	stats->total += other->total;
	stats->nested += other->nested;
	stats->self += other->self;
	if (!other->spread)
		return;
	struct call_spread *spread = spread_of(stats);
	spread->count += other->spread->count;
	time_spread_merge(&spread->total, &other->spread->total);
	time_spread_merge(&spread->self, &other->spread->self);
	histogram_merge(&spread->histogram, &other->spread->histogram);
}

void stats_clear(struct call_stats *stats)
{
	if (stats->spread)
		histogram_clear(&stats->spread->histogram);
	g_free(stats->spread);
	*stats = (struct call_stats){ 0 };
}

void profile_totals_add(struct profile_totals *totals, uint32_t function, const struct call_stats *stats)
{
	if (!function_is_off_cpu(function))
		totals->hooked_calls += stats->calls;
	totals->counted_calls += stats->counted;
	totals->time += stats_self(stats);
}

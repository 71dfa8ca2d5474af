#include "trace/profile/stats.h"

void time_spread_merge(struct time_spread *spread, const struct time_spread *other)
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

void stats_add_spread(struct call_stats *stats)
{
	struct time_spread empty = { .min = INT64_MAX, .min_start = UINT64_MAX, .max_start = UINT64_MAX };
	stats->spread = g_new(struct call_spread, 1);
	*stats->spread = (struct call_spread){ .total = empty, .self = empty };
}

struct cpu_list *stats_cpus(struct call_stats *stats)
{
	if (!stats->spread->cpus)
		stats->spread->cpus = g_new0(struct cpu_list, 1);
	return stats->spread->cpus;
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
	if (!stats->spread)
		stats_add_spread(stats);
	struct call_spread *spread = stats->spread;
	spread->count += other->spread->count;
	time_spread_merge(&spread->total, &other->spread->total);
	time_spread_merge(&spread->self, &other->spread->self);
	histogram_merge(&spread->histogram, &other->spread->histogram);
	if (other->spread->cpus)
		cpu_list_merge(stats_cpus(stats), other->spread->cpus);
}

void stats_clear(struct call_stats *stats)
{
	if (stats->spread) {
		histogram_clear(&stats->spread->histogram);
		g_free(stats->spread->cpus);
	}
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

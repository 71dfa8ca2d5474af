#include "trace/profile/threads.h"

#include "trace/profile/meter.h"

struct thread_sums {
	struct call_stats on_cpu, off_cpu;
	uint64_t first_time, last_time;
	int64_t overhead; // that was subtracted
	bool has_events;
};

static void read_events(struct walk *walk, const struct meter *meter, struct thread_sums *threads)
{
	struct event event;
	while (walk_next(walk, &event)) {
		struct thread_sums *sums = &threads[walk_task(walk)->thread];
		if (G_UNLIKELY(event.time < sums->first_time || !sums->has_events)) {
			sums->first_time = event.time;
			sums->has_events = true;
		}
		sums->last_time = MAX(sums->last_time, event.time);
		if (event.kind == EVENT_LEAVE) {
			bool is_off_cpu = function_is_off_cpu(event.function);
			int64_t total = meter_add(meter, &event, is_off_cpu ? &sums->off_cpu : &sums->on_cpu);
			sums->overhead += walk_depth(walk, &event) ? 0 : event.duration - total;
		} else if (event.kind == EVENT_COUNT) {
			sums->on_cpu.counted += event.details->count;
		}
	}
}

static const struct trace_task **find_last_tasks(const struct trace *trace)
{
	const struct trace_task **last = g_new0(const struct trace_task *, trace_task_count(trace));
	for (uint32_t id = 0; id < trace_task_count(trace); id++) {
		const struct trace_task *task = trace_task(trace, id);
		if (!last[task->thread] || last[task->thread]->time <= task->time)
			last[task->thread] = task;
	}
	return last;
}

static int compare_beginnings(const void *left, const void *right)
{
	const struct trace_task *a = ((const struct thread_row *)left)->first_task;
	const struct trace_task *b = ((const struct thread_row *)right)->first_task;
	return a->time != b->time ? (a->time > b->time) - (a->time < b->time) : (int)(a->id - b->id);
}

static struct thread_profile *make_rows(const struct trace *trace, const struct thread_sums *threads)
{
	g_autofree const struct trace_task **last_tasks = find_last_tasks(trace);
	struct thread_profile *profile = g_new0(struct thread_profile, 1);
	profile->rows = g_new(struct thread_row, trace_task_count(trace) + 1);
	for (uint32_t id = 0; id < trace_task_count(trace); id++) {
		const struct thread_sums *sums = &threads[id];
		if (!sums->has_events)
			continue;
		profile->rows[profile->count++] = (struct thread_row){
			.first_task = trace_task(trace, id),
			.last_task = last_tasks[id],
			.calls = sums->on_cpu.calls + sums->on_cpu.counted + sums->off_cpu.calls,
			.total = stats_self(&sums->on_cpu) + stats_self(&sums->off_cpu),
			.span = time_at_least_zero(sums->last_time - sums->first_time - sums->overhead),
			.off_cpu = stats_self(&sums->off_cpu),
		};
		profile_totals_add(&profile->totals, FUNCTION_UNKNOWN, &sums->on_cpu);
		profile_totals_add(&profile->totals, FUNCTION_SCHEDULE, &sums->off_cpu);
	}
	qsort(profile->rows, profile->count, sizeof(*profile->rows), compare_beginnings);
	return profile;
}

struct error *thread_profile_collect(struct trace *trace, const struct filter_options *filter, unsigned flags,
				     struct thread_profile **ret)
{
	scoped(walk) walk = NULL;
	struct error *err =
		walk_create(trace, filter, WALK_ANY_TASK_ORDER | WALK_NO_VALUES | WALK_PROGRESS, &walk);
	if (err)
		return err;
	struct meter meter = meter_for(trace, flags & STATS_COMPENSATE);
	g_autofree struct thread_sums *threads = g_new0(struct thread_sums, trace_task_count(trace) + 1);
	read_events(walk, &meter, threads);
	*ret = make_rows(trace, threads);
	return NULL;
}

void thread_profile_destroy(struct thread_profile *profile)
{
	if (profile)
		g_free(profile->rows);
	g_free(profile);
}

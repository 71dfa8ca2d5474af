#include "trace/profile/threads.h"

#include "trace/profile/meter.h"

struct thread_sums {
	struct call_stats on_cpu, off_cpu;
	uint64_t first_time, last_time;
	int64_t overhead; // that was subtracted
	bool has_events;
};

struct reader {
	struct meter meter;
	const struct frame *root;
	struct thread_sums sums; // the current thread's, copied so that they can stay in registers
};

BURST_INLINE void note_time(void *context, struct event *event)
{
	struct reader *reader = context;
	reader->sums.last_time = MAX(reader->sums.last_time, event->time);
}

BURST_INLINE void on_leave(void *context, struct event *event)
{
	struct reader *reader = context;
	note_time(reader, event);
	int64_t total = G_UNLIKELY(function_is_off_cpu(event->function))
				? meter_add(&reader->meter, event, &reader->sums.off_cpu)
				: meter_add(&reader->meter, event, &reader->sums.on_cpu);
	reader->sums.overhead += event->frame - 1 == reader->root ? event->duration - total : 0;
}

static void read_events(struct walk *walk, const struct meter *meter, struct thread_sums *threads)
{
	struct event event;
	while (walk_next(walk, &event)) {
		struct thread_sums *sums = &threads[walk_task(walk)->thread];
		struct reader reader = { *meter, event.frame - walk_depth(walk, &event) - 1, *sums };
		reader.meter.flags &= STATS_COMPENSATE;
		reader.sums.first_time = sums->has_events ? MIN(sums->first_time, event.time) : event.time;
		reader.sums.has_events = true;
		if (event.kind == EVENT_LEAVE)
			on_leave(&reader, &event);
		else
			note_time(&reader, &event);
		if (event.kind == EVENT_COUNT)
			reader.sums.on_cpu.counted += event.details->count;
		walk_burst(walk, note_time, on_leave, &reader);
		*sums = reader.sums;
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
	struct meter meter = meter_for(trace, flags);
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

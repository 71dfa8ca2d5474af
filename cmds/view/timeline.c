// A slice is a kept call, or a run of neighbouring calls that were not kept. A call is judged when it
// ends, and keeping it keeps its callers. So slices come in no order but that of time within each row:
// one thread at one depth.

#include "cmds/view/timeline.h"

#include "cmds/timeline/annotations.h"
#include "cmds/timeline/slices.h"
#include "cmds/view/detail.h"
#include "cmds/view/instants.h"
#include "trace/id_table.h"

#define DEFAULT_BUDGET 1000000
#define RANGE_BUDGET 5000000
#define TEXT_PER_SLICE 8 // bytes of values that take as much of the page as a slice
#define NO_TIME UINT64_MAX

struct run {
	uint64_t start, end;
	uint64_t calls; // 0 if there is no run
	uint64_t inner_calls;
	uint64_t longest;
	uint32_t function; // of the longest call
};

// An open call, and the row of its callees.
struct level {
	uint64_t start;
	uint64_t threshold; // for the callees
	struct run run;
	bool is_kept;
	bool is_slowest;
	bool has_arguments;
	GByteArray *arguments;
	uint64_t row_end;
};

struct thread {
	const struct trace_task *task; // the latest
	uint32_t index;
	struct level *levels, *top, *last; // [0] stands for the thread itself
	uint64_t first_time, last_time;
};

struct function {
	uint64_t threshold;
	uint64_t slowest_start;
	uint64_t slowest_duration;
	uint32_t name; // in the payload, from 1; 0 until the function is first met
};

struct timeline {
	const struct options *options;
	struct trace *trace;
	struct payload *payload;
	const struct profile_row **rows; // by name
	uint32_t name_limit;             // for `rows`
	struct walk *walk;
	uint64_t origin;
	struct detail detail;

	GPtrArray *threads;
	GHashTable *threads_by_id;
	struct thread *thread;
	const struct trace_task *task;
	struct function *functions;
	uint32_t function_count;

	uint64_t cost, max_cost; // in slices; beyond the maximum they are only counted
	uint64_t valued_slice;   // the latest
	struct instants *instants;
	struct list *threads_of, *depths, *names, *gaps, *durations, *merged, *inner;
	struct list *value_steps, *arguments, *retvals;
	struct list *slowest_names, *slowest_slices;
};

static void thread_destroy(void *pointer)
{
	struct thread *thread = pointer;
	for (struct level *level = thread->levels; level <= thread->last; level++)
		g_clear_pointer(&level->arguments, g_byte_array_unref);
	g_free(thread->levels);
	g_free(thread);
}

static void deepen(struct thread *thread)
{
	size_t count = thread->last + 1 - thread->levels, depth = thread->top - thread->levels;
	thread->levels = g_renew(struct level, thread->levels, 2 * count);
	memset(thread->levels + count, 0, count * sizeof(struct level));
	thread->top = thread->levels + depth;
	thread->last = thread->levels + 2 * count - 1;
}

static void switch_thread(struct timeline *timeline, uint64_t time)
{
	const struct trace_task *task = timeline->task = walk_task(timeline->walk);
	struct thread *thread = g_hash_table_lookup(timeline->threads_by_id, GUINT_TO_POINTER(task->thread));
	if (!thread) {
		struct level *root = g_new(struct level, 1);
		*root = (struct level){ .threshold = timeline->detail.threshold };
		thread = g_new(struct thread, 1);
		*thread = (struct thread){ task, timeline->threads->len, root, root, root, time, time };
		g_ptr_array_add(timeline->threads, thread);
		g_hash_table_insert(timeline->threads_by_id, GUINT_TO_POINTER(task->thread), thread);
	}
	thread->task = task;
	timeline->thread = thread;
}

static inline struct thread *current_thread(struct timeline *timeline, uint64_t time)
{
	if (G_UNLIKELY(walk_task(timeline->walk) != timeline->task))
		switch_thread(timeline, time);
	return timeline->thread;
}

static void meet_function(struct timeline *timeline, uint32_t id)
{
	id_table_reach(timeline->functions, timeline->function_count, id);
	uint32_t name = trace_function_name_id(timeline->trace, id);
	struct function *function = &timeline->functions[id];
	*function = (struct function){ NO_TIME, NO_TIME, 0, payload_name(timeline->payload, name) + 1 };
	const struct profile_row *row = name < timeline->name_limit ? timeline->rows[name] : NULL;
	const struct call_spread *spread = row ? row->stats.spread : NULL;
	if (!spread)
		return;
	function->slowest_start = spread->total.max_start;
	function->slowest_duration = spread->total.max;
	if (timeline->detail.slowest > 1)
		function->threshold = detail_threshold(&spread->histogram, timeline->detail.slowest);
}

static uint64_t since_origin(const struct timeline *timeline, uint64_t time)
{
	return time - MIN(timeline->origin, time);
}

// The slice goes into the row of `parent`'s callees. False if the page is too full for it.
static bool add_slice(struct timeline *timeline, struct level *parent, const struct run *run)
{
	parent->is_kept = true;
	if (++timeline->cost > timeline->max_cost)
		return false;
	uint64_t start = MAX(since_origin(timeline, run->start), parent->row_end);
	uint64_t end = MAX(since_origin(timeline, run->end), start);
	list_add(timeline->threads_of, timeline->thread->index);
	list_add(timeline->depths, parent - timeline->thread->levels);
	list_add(timeline->names, timeline->functions[run->function].name - 1);
	list_add(timeline->gaps, start - parent->row_end);
	list_add(timeline->durations, end - start);
	list_add(timeline->merged, run->calls);
	list_add(timeline->inner, run->inner_calls);
	parent->row_end = end;
	return true;
}

static void end_run(struct timeline *timeline, struct level *parent)
{
	if (parent->run.calls)
		add_slice(timeline, parent, &parent->run);
	parent->run.calls = 0;
}

static void add_values(struct timeline *timeline, const struct level *level, uint32_t function,
		       const struct event *leave)
{
	g_autofree char *arguments = NULL;
	if (level->has_arguments) {
		struct event_details details = { .data = level->arguments->data,
						 .size = level->arguments->len };
		struct event enter = {
			.kind = EVENT_ENTER, .function = function, .time = level->start, .details = &details
		};
		arguments = annotation_text(timeline->options, timeline->walk, enter, ANNOTATION_ARGUMENTS);
	}
	g_autofree char *retval =
		leave ? annotation_text(timeline->options, timeline->walk, *leave, ANNOTATION_RETVAL) : NULL;
	if (!arguments && !retval)
		return;
	timeline->cost +=
		((arguments ? strlen(arguments) : 0) + (retval ? strlen(retval) : 0)) / TEXT_PER_SLICE;
	uint64_t slice = timeline->names->count - 1;
	list_add(timeline->value_steps, slice - timeline->valued_slice);
	list_add_text(timeline->arguments, arguments);
	list_add_text(timeline->retvals, retval);
	timeline->valued_slice = slice;
}

static void keep_call(struct timeline *timeline, struct level *level, uint32_t function, uint64_t time,
		      const struct event *leave)
{
	end_run(timeline, level);
	end_run(timeline, level - 1);
	if (!add_slice(timeline, level - 1, &(struct run){ level->start, time, .function = function }))
		return;
	if (level->has_arguments || (leave && leave->details))
		add_values(timeline, level, function, leave);
	// With a coarse clock, several calls can begin when the slowest does.
	if (level->is_slowest &&
	    (!leave || leave->duration == timeline->functions[function].slowest_duration)) {
		list_add(timeline->slowest_names, timeline->functions[function].name - 1);
		list_add(timeline->slowest_slices, timeline->names->count - 1);
	}
}

static inline void merge_call(struct timeline *timeline, struct level *level, uint32_t function,
			      uint64_t time)
{
	struct level *parent = level - 1;
	struct run *run = &parent->run;
	uint64_t duration = time - level->start;
	uint64_t span = parent->threshold < timeline->detail.threshold ? parent->threshold
								       : timeline->detail.run_span;
	if (G_UNLIKELY(run->calls && level->start - run->start > span))
		end_run(timeline, parent);
	if (!run->calls)
		*run = (struct run){ .start = level->start, .function = function };
	run->end = time;
	run->calls++;
	run->inner_calls += level->run.calls ? level->run.calls + level->run.inner_calls : 0;
	run->function = duration > run->longest ? function : run->function;
	run->longest = MAX(duration, run->longest);
}

static void begin_slowest(const struct timeline *timeline, struct level *level,
			  const struct function *function)
{
	level->is_slowest = level->is_kept = true;
	if (timeline->detail.resolution)
		level->threshold =
			MIN(level->threshold, function->slowest_duration / timeline->detail.resolution);
}

// They become text only if the call is kept.
static void hold_arguments(struct level *level, const struct event_details *details)
{
	if (!level->arguments)
		level->arguments = g_byte_array_sized_new(details->size + 1);
	g_byte_array_append(g_byte_array_set_size(level->arguments, 0), details->data, details->size);
	level->has_arguments = true;
}

static inline void on_begin(void *context, uint32_t id, uint64_t time, const struct event *event)
{
	struct timeline *timeline = context;
	struct thread *thread = current_thread(timeline, time);
	if (G_UNLIKELY(thread->top == thread->last))
		deepen(thread);
	if (G_UNLIKELY(id >= timeline->function_count || !timeline->functions[id].name))
		meet_function(timeline, id);
	struct level *level = ++thread->top;
	level->start = time;
	level->threshold = level[-1].threshold;
	level->run.calls = 0;
	level->is_kept = level->is_slowest = level->has_arguments = false;
	if (G_UNLIKELY(time == timeline->functions[id].slowest_start))
		begin_slowest(timeline, level, &timeline->functions[id]);
	if (G_UNLIKELY(event && event->details && event->details->data))
		hold_arguments(level, event->details);
}

static inline void on_end(void *context, uint32_t id, uint64_t time, const struct event *event)
{
	struct timeline *timeline = context;
	struct thread *thread = current_thread(timeline, time);
	if (G_UNLIKELY(thread->top == thread->levels))
		return;
	struct level *level = thread->top--;
	thread->last_time = time = MAX(time, level->start);
	uint64_t threshold = MIN(level[-1].threshold, timeline->functions[id].threshold);
	if (G_LIKELY(!level->is_kept && time - level->start < threshold)) {
		merge_call(timeline, level, id, time);
	} else if (event) {
		struct event leave = *event; // so that the walk's can stay in registers
		keep_call(timeline, level, id, time, &leave);
	} else {
		keep_call(timeline, level, id, time, NULL);
	}
}

static void on_instant(void *context, const char *name, const char *text, uint64_t time)
{
	struct timeline *timeline = context;
	instants_add(timeline->instants, name, text, current_thread(timeline, time)->index,
		     since_origin(timeline, time));
}

static void begin_lists(struct timeline *timeline)
{
	struct payload *payload = timeline->payload;
	timeline->threads_of = payload_numbers(payload, "slices.thread");
	timeline->depths = payload_numbers(payload, "slices.depth");
	timeline->names = payload_numbers(payload, "slices.name");
	timeline->gaps = payload_numbers(payload, "slices.gap"); // since the previous one in its row
	timeline->durations = payload_numbers(payload, "slices.duration");
	timeline->merged = payload_numbers(payload, "slices.merged");    // 0 for a kept call
	timeline->inner = payload_numbers(payload, "slices.inner");      // calls below the merged ones
	timeline->value_steps = payload_numbers(payload, "values.step"); // from the previous one's slice
	timeline->arguments = payload_texts(payload, "values.arguments");
	timeline->retvals = payload_texts(payload, "values.retval");
	timeline->slowest_names = payload_numbers(payload, "slowest.name");
	timeline->slowest_slices = payload_numbers(payload, "slowest.slice");
}

// Returns the time that they cover, added up.
static uint64_t finish_threads(struct timeline *timeline)
{
	struct list *names = payload_texts(timeline->payload, "threads.name");
	struct list *tids = payload_numbers(timeline->payload, "threads.tid");
	struct list *pids = payload_numbers(timeline->payload, "threads.pid");
	uint64_t elapsed = 0;
	for (size_t i = 0; i < timeline->threads->len; i++) {
		struct thread *thread = timeline->thread = timeline->threads->pdata[i];
		end_run(timeline, thread->levels);
		list_add_text(names, thread->task->name);
		list_add(tids, thread->task->tid);
		list_add(pids, thread->task->pid);
		elapsed += thread->last_time - MIN(thread->first_time, thread->last_time);
	}
	return elapsed;
}

// Works on a copy, so that another attempt starts afresh.
static struct error *attempt(struct timeline timeline, uint64_t *cost, uint64_t *elapsed)
{
	static const struct slice_handlers handlers = { on_begin, on_end, on_instant };
	scoped(walk) walk = NULL;
	unsigned order = trace_has_external_events(timeline.trace) ? 0 : WALK_ANY_TASK_ORDER;
	struct error *err = walk_create(timeline.trace, &timeline.options->filter,
					order | WALK_PROGRESS | WALK_QUIET, &walk);
	if (err)
		return err;
	timeline.threads = g_ptr_array_new_with_free_func(thread_destroy);
	timeline.threads_by_id = g_hash_table_new(NULL, NULL);
	timeline.function_count = trace_function_count(timeline.trace);
	timeline.functions = g_new0(struct function, timeline.function_count);
	scoped(instants) instants = timeline.instants = instants_create();
	timeline.walk = walk;
	begin_lists(&timeline);
	slices_read(walk, &(const int){ 0 }, &handlers, &timeline);
	*elapsed = finish_threads(&timeline);
	*cost = timeline.cost;
	instants_write(instants, timeline.payload);
	g_free(timeline.functions);
	g_hash_table_unref(timeline.threads_by_id);
	g_ptr_array_unref(timeline.threads);
	return NULL;
}

struct error *timeline_add(struct payload *payload, const struct options *options, struct trace *trace,
			   const struct profile *profile)
{
	g_autofree const struct profile_row **rows = g_new0(const struct profile_row *, name_limit());
	for (size_t i = 0; i < profile->count; i++)
		rows[profile->rows[i].name] = &profile->rows[i];
	struct timeline timeline = { .options = options,
				     .trace = trace,
				     .payload = payload,
				     .rows = rows,
				     .name_limit = name_limit(),
				     .origin = trace_start_time(trace) };
	uint64_t asked = options->view.max_calls ? options->view.max_calls
			 : options->filter.range ? RANGE_BUDGET
						 : DEFAULT_BUDGET;
	// The profile does not foretell values, fiber switches or idle time, so a choice can prove too
	// generous.
	for (uint64_t budget = asked, elapsed = profile->totals.time, cost;;) {
		timeline.detail = detail_choose(profile, budget, elapsed);
		timeline.max_cost = budget ? 2 * asked + 4 * profile->count : UINT64_MAX;
		struct error *err = attempt(timeline, &cost, &elapsed);
		if (err)
			return err;
		if (cost <= timeline.max_cost)
			break;
		budget = MIN(budget, profile->totals.hooked_calls) * MIN((double)asked / cost, 0.25);
	}
	payload_set_number(payload, "detail.threshold", timeline.detail.threshold);
	return NULL;
}

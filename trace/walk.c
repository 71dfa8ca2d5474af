// What the inline walk_next() leaves over: changes of task, payloads, fibers and the end.

#include "abi/ops.h"
#include "trace/native/chunk_cache.h"
#include "trace/notice.h"
#include "trace/walker.h"
#include "utils/progress.h"

#define STEP_BUDGET (1 << 17) // for the batches of all tasks together
#define MIN_BATCH 64
#define MAX_BATCH 1024
#define FOLLOW_INTERVAL_US 50000

struct fiber {
	struct lane *lane; // where it last ran
	uint64_t suspended;
	size_t count;
	struct frame frames[];
};

static bool point_event(struct walker *walker, enum event_kind kind, uint64_t time,
			struct event_details details)
{
	walker->details = details;
	walker->has_details = false;
	walker->event = (struct event){
		.kind = kind, .time = time, .frame = walker->public.top, .details = &walker->details
	};
	return true;
}

static const void *copy_payload(GByteArray *copy, const struct step *step)
{
	g_byte_array_set_size(copy, 0);
	return g_byte_array_append(copy, step_payload(step), step->value)->data;
}

// Copied, because the entry or exit that it belongs to may be in the next batch.
static void attach(struct walker *walker, const struct step *step)
{
	struct event_details *details = &walker->details;
	if (!walker->has_details)
		*details = (struct event_details){ 0 };
	walker->has_details = true;
	if (step->kind == STEP_CALLSITE) {
		step_read(step, &details->callsite);
	} else if (step->kind == STEP_BACKTRACE) {
		details->backtrace = copy_payload(walker->backtrace, step);
		details->backtrace_count = step->value / sizeof(uint32_t);
	} else {
		details->data = copy_payload(walker->data, step);
		details->size = step->value;
	}
}

static bool call_event(struct walker *walker, const struct step *step)
{
	bool has_details = walker->has_details;
	walker->has_details = false;
	if (step->kind == STEP_ENTER) {
		lanes_reserve_frames(walker, 1);
		walk_enter(&walker->public, step, &walker->event);
	} else if (walker->public.top > walker->public.root) {
		walk_leave(&walker->public, step, &walker->event);
	} else {
		return false;
	}
	walker->event.details = has_details ? &walker->details : NULL;
	return true;
}

static void *fiber_key(const struct walker *walker, uint32_t fiber)
{
	const struct trace_task *task = walker->public.task;
	return (void *)((uint64_t)(task->pid ^ task->session->id << 22) << 32 | fiber);
}

static struct fiber *take_fiber(struct walker *walker, uint32_t id)
{
	void *fiber = NULL;
	g_hash_table_steal_extended(walker->fibers, fiber_key(walker, id), NULL, &fiber);
	return fiber;
}

static bool suspend(struct walker *walker, const struct step *step)
{
	struct walk *walk = &walker->public;
	struct op_fiber op;
	step_read(step, &op);
	size_t count = MIN(op.count, (size_t)(walk->top - walk->root));
	if (!count)
		return false;
	struct fiber *stale = take_fiber(walker, op.fiber);
	if (stale)
		g_queue_push_tail(&walker->abandoned, stale);

	point_event(walker, EVENT_SUSPEND, step->time, (struct event_details){ .count = count });
	walk->top -= count;
	walk->top->children += step->time - walk->top[1].start;
	struct fiber *fiber = g_malloc(sizeof(*fiber) + count * sizeof(struct frame));
	*fiber = (struct fiber){ walker->current, step->time, count };
	memcpy(fiber->frames, walk->top + 1, count * sizeof(struct frame));
	g_hash_table_insert(walker->fibers, fiber_key(walker, op.fiber), fiber);
	return true;
}

// Takes the fiber. The frame below it is charged only for the time that the fiber is on top of it.
static bool restore_fiber(struct walker *walker, struct fiber *fiber, uint64_t time)
{
	struct walk *walk = &walker->public;
	lanes_reserve_frames(walker, fiber->count);
	memcpy(walk->top + 1, fiber->frames, fiber->count * sizeof(struct frame));
	walk->top->children -= time - walk->top[1].start;
	walk->top += fiber->count;
	walk->top->children += time - MIN(fiber->suspended, time);
	point_event(walker, EVENT_RESUME, time, (struct event_details){ .count = fiber->count });
	g_free(fiber);
	return true;
}

// A fiber whose suspension was not seen is entered anew.
static bool resume(struct walker *walker, const struct step *step)
{
	struct op_fiber op;
	step_read(step, &op);
	struct fiber *fiber = take_fiber(walker, op.fiber);
	if (fiber && fiber->count == op.count)
		return restore_fiber(walker, fiber, step->time);
	if (fiber)
		g_queue_push_tail(&walker->abandoned, fiber);

	const struct frame_record *records = (const void *)((const struct op_fiber *)step_payload(step) + 1);
	struct steps entries = { 0 };
	for (uint32_t i = 0; i < op.count; i++)
		steps_add_enter(&entries, step->time,
				step->value > sizeof(op) ? records[i].function : FUNCTION_UNKNOWN,
				EVENT_INHERITED | EVENT_UNCOUNTED);
	lanes_inject(walker, walker->current, &entries);
	g_free(entries.items);
	return false;
}

static bool notice_event(struct walker *walker, const struct step *step)
{
	const struct filter_options *options = &walker->plan->options;
	struct event_details details = { 0 };
	if (step->value < sizeof(details.notice) || options->no_event)
		return false;
	step_read(step, &details.notice);
	// An event that was asked for by name may be all that a thread has.
	if (walker->public.top == walker->public.root && !options->event_full &&
	    !notice_type(walker->plan->trace, details.notice))
		return false;
	details.data = (const uint8_t *)step_payload(step) + sizeof(details.notice);
	details.size = step->value - sizeof(details.notice);
	return point_event(walker, EVENT_NOTICE, step->time, details);
}

// True if the step makes an event.
static bool apply(struct walker *walker, const struct step *step)
{
	uint64_t number;
	struct op_count count;
	switch (step->kind) {
	case STEP_ENTER:
	case STEP_LEAVE:
		return call_event(walker, step);
	case STEP_SUSPEND:
		return suspend(walker, step);
	case STEP_RESUME:
		return resume(walker, step);
	case STEP_NOTICE:
		return notice_event(walker, step);
	case STEP_LOST:
		step_read(step, &number);
		return point_event(walker, EVENT_LOST, step->time, (struct event_details){ .count = number });
	case STEP_COUNT:
		step_read(step, &count);
		point_event(walker, EVENT_COUNT, step->time, (struct event_details){ .count = count.calls });
		walker->event.function = count.function;
		return true;
	case STEP_HIDDEN:
		step_read(step, &number);
		walker->public.top->children += number;
		return false;
	default:
		attach(walker, step);
		return false;
	}
}

static const struct side_event *next_external(const struct walker *walker)
{
	const GArray *external = walker->reading.trace->external;
	if (walker->next_external == external->len || !walker->is_in_time_order ||
	    walker->flags & WALK_OWN_RECORDS || walker->plan->options.no_event)
		return NULL;
	const struct side_event *event = &g_array_index(external, struct side_event, walker->next_external);
	return event->time <= walker->plan->range.to ? event : NULL;
}

// A line of extern.dat goes to the task of the event before it, whose frames may be gone by now.
static bool external_event(struct walker *walker, const struct trace_task *task)
{
	const struct side_event *event = next_external(walker);
	walker->next_external++;
	if (event->time < walker->plan->range.from)
		return false;
	point_event(walker, EVENT_NOTICE, event->time,
		    (struct event_details){ .data = (const uint8_t *)event->text,
					    .size = strlen(event->text),
					    .notice = event->notice });
	walker->event.frame = walker->public.root;
	walker->public.task = task;
	return true;
}

static bool close_abandoned_fiber(struct walker *walker)
{
	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, walker->fibers);
	for (void *fiber; g_hash_table_iter_next(&iterator, NULL, &fiber); g_hash_table_iter_steal(&iterator))
		g_queue_push_tail(&walker->abandoned, fiber);

	struct fiber *fiber = g_queue_pop_head(&walker->abandoned);
	if (!fiber)
		return false;
	lanes_inject(walker, fiber->lane, &(struct steps){ 0 });
	restore_fiber(walker, fiber, fiber->lane->end_time);
	walker->event.flags = EVENT_UNSEEN;
	return true;
}

static bool is_waiting_for_data(const struct walker *walker)
{
	return walker->reading.follows && (walker->starved->len || walker->reading.trace->native->is_running);
}

static bool next_event(struct walker *walker)
{
	if (walker->event.kind == EVENT_IDLE) {
		if (walker->reading.consumes)
			native_erase_indexed(walker->reading.trace->native);
		g_usleep(FOLLOW_INTERVAL_US);
		native_refresh(walker->reading.trace);
		lanes_admit(walker);
	}
	for (;;) {
		const struct step *step = lanes_advance(walker);
		const struct side_event *external = next_external(walker);
		if (!step)
			walker->public.top = walker->public.root = walker->public.last = &walker->no_frame;
		if (!step && is_waiting_for_data(walker)) {
			walker->public.task = NULL;
			return point_event(walker, EVENT_IDLE, 0, (struct event_details){ 0 });
		}
		if (external && (!step || external->time < step->time) && (step || walker->latest_task)) {
			if (external_event(walker,
					   walker->latest_task ? walker->latest_task : walker->public.task))
				return true;
			continue;
		}
		if (!step)
			return close_abandoned_fiber(walker);

		walker->latest_task = walker->public.task = &walker->current->task->public;
		walker->public.step = step + step_length(step);
		if (apply(walker, step))
			return true;
	}
}

static void finish(struct walker *walker)
{
	if (walker->flags & WALK_PROGRESS)
		progress_clear();
	if (walker->flags & WALK_QUIET)
		return;
	walker->flags |= WALK_QUIET;
	if (walker->is_judged_late)
		filter_plan_report_unmatched(walker->plan);
	if (!walker->latest_task)
		filter_plan_report_missed_range(walker->plan, lanes_end_time(walker));
}

const struct event *walk_next_slow(struct walk *walk)
{
	struct walker *walker = (struct walker *)walk;
	bool has_event = next_event(walker);
	walk->time_limit = 0;
	if (walker->current && walk->task == &walker->current->task->public) {
		const struct side_event *external = next_external(walker);
		walk->time_limit = MIN(lanes_time_limit(walker), external ? external->time : UINT64_MAX);
	}
	if (!has_event)
		finish(walker);
	return has_event ? &walker->event : NULL;
}

static int compare_toggles(const void *left, const void *right)
{
	const struct toggle *a = left, *b = right;
	return (a->time > b->time) - (a->time < b->time);
}

// One task's trace_on and trace_off switch the others, which are filtered apart: find them all first.
static void collect_toggles(struct walker *walker)
{
	const struct trace *trace = walker->reading.trace;
	struct steps steps = { 0 };
	walker->plan->collects_toggles = true;
	for (uint32_t id = 0; id < trace->tasks->len; id++) {
		if (!filter_plan_wants_task(walker->plan, task_of(trace, id)))
			continue;
		scoped(source) source = lanes_open_source(walker, task_of(trace, id));
		while (source->read(source, &steps) == SOURCE_MORE)
			steps.count = 0;
	}
	g_free(steps.items);
	g_array_sort(walker->plan->toggles, compare_toggles);
	walker->plan->collects_toggles = false;
	walker->reading.bytes_done = 0;
}

struct error *walk_create(struct trace *trace, const struct filter_options *filter, unsigned flags,
			  struct walk **ret)
{
	static const struct filter_options keep_everything;
	static const struct step no_step = { .kind = STEP_END };
	struct filter_plan *plan = NULL;
	struct error *err = filter_plan_create(trace, filter ? filter : &keep_everything, &plan);
	if (err)
		return err;
	// A running recording may yet gain the functions, so it is judged at the end.
	bool is_judged_late = flags & WALK_FOLLOW && trace_is_running(trace);
	if (!is_judged_late && !(flags & WALK_QUIET))
		filter_plan_report_unmatched(plan);

	bool follows = flags & WALK_FOLLOW && trace->native;
	bool is_in_time_order =
		!(flags & WALK_ANY_TASK_ORDER) || follows || (trace->native && trace->native->has_fibers);
	bool skips_values = flags & WALK_NO_VALUES && !rules_have_conditions(plan->rules);
	size_t open_tasks = is_in_time_order ? MAX(trace->tasks->len, 1) : 1;
	struct walker *walker = g_new(struct walker, 1);
	*walker = (struct walker){
		.public.step = &no_step,
		.reading = { .trace = trace,
			     .batch_size = CLAMP(STEP_BUDGET / open_tasks, MIN_BATCH, MAX_BATCH),
			     .seek_time = filter_plan_seek_time(plan),
			     .follows = follows,
			     .skips_values = skips_values,
			     .consumes = follows && flags & WALK_CONSUME,
			     .chunks =
				     trace->native ? chunk_cache_create(trace->native, skips_values) : NULL },
		.plan = plan,
		.flags = flags,
		.is_in_time_order = is_in_time_order,
		.is_judged_late = is_judged_late,
		.lanes = g_ptr_array_new(),
		.waiting = g_ptr_array_new(),
		.starved = g_ptr_array_new(),
		.fibers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
		.data = g_byte_array_sized_new(64),
		.backtrace = g_byte_array_sized_new(64),
	};
	if (trace->tasks->len > 1 && filter_plan_has_toggles(plan))
		collect_toggles(walker);
	lanes_admit(walker);
	*ret = &walker->public;
	return NULL;
}

void walk_destroy(struct walk *walk)
{
	struct walker *walker = (struct walker *)walk;
	if (!walker)
		return;
	if (walker->flags & WALK_PROGRESS)
		progress_clear();
	lanes_destroy(walker);
	chunk_cache_destroy(walker->reading.chunks);
	filter_plan_destroy(walker->plan);
	g_ptr_array_unref(walker->lanes);
	g_ptr_array_unref(walker->waiting);
	g_ptr_array_unref(walker->starved);
	g_hash_table_unref(walker->fibers);
	g_queue_clear_full(&walker->abandoned, g_free);
	g_byte_array_unref(walker->data);
	g_byte_array_unref(walker->backtrace);
	g_free(walker);
}

struct trace *walk_trace(const struct walk *walk)
{
	return ((const struct walker *)walk)->reading.trace;
}

const char *walk_function_color(struct walk *walk, uint32_t function)
{
	struct filter_plan *plan = ((struct walker *)walk)->plan;
	if (rules_are_empty(plan->rules))
		return NULL;
	filter_plan_rule(plan, function);
	return plan->colors[function];
}

const GArray *walk_open_calls(const struct walk *walk)
{
	return ((const struct walker *)walk)->plan->open_calls;
}

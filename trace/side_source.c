// Merges the kernel's events into a task's steps. Time off the CPU becomes a made-up call.

#include "abi/ops.h"
#include "trace/native/system.h"
#include "trace/notice.h"
#include "trace/side_events.h"

struct side_source {
	struct source base;
	struct source *inner;
	const struct reading *reading;
	const struct filter_options *options;
	bool keeps_task_events;
	uint64_t earliest;            // a snapshot has lost the calls around older events
	struct system_reader *reader; // our format: it refills the next two
	const struct side_event *next, *end;

	enum source_state inner_state;
	struct steps input; // read from `inner`, and passed on up to `taken`
	size_t taken;
	int64_t depth;
	bool is_held;          // by the tracer, so whatever the kernel does now is on its behalf
	uint32_t open_calls;   // the kernel's
	uint32_t hidden_calls; // likewise, but outside any of the program's
};

static uint64_t next_event_time(struct side_source *side)
{
	if (side->next == side->end &&
	    (!side->reader || !system_reader_next(side->reader, &side->next, &side->end)))
		return UINT64_MAX;
	return MIN(side->next->time, UINT64_MAX - 1);
}

static bool wants_switch(const struct filter_options *options, uint32_t notice)
{
	if (options->no_sched || options->callers || options->locations)
		return false;
	return notice != NOTICE_PREEMPTED || !options->no_sched_preempt;
}

static void add_call(struct side_source *side, const struct side_event *event, struct steps *out)
{
	const struct filter_options *options = side->options;
	uint64_t time = MAX(event->time, side->base.time);
	bool is_entry = event->kind == SYSTEM_ENTER;
	if (side->hidden_calls ||
	    (is_entry && side->depth <= 0 && options->kernel_view == KERNEL_VIEW_INSIDE)) {
		side->hidden_calls += is_entry ? 1 : -1;
		return;
	}
	if (!is_entry && !side->open_calls)
		return;
	if (event->size)
		steps_add_payload(out, time, is_entry ? STEP_ARGUMENTS : STEP_RETVAL, event->text,
				  event->size);
	if (is_entry)
		steps_add_enter(out, time,
				event->notice < trace_function_count(side->reading->trace) ? event->notice
											   : FUNCTION_UNKNOWN,
				0);
	else
		steps_add_leaves(out, time, 1, 0);
	side->open_calls += is_entry ? 1 : -1;
	side->base.time = time;
}

static bool wants_notice(const struct side_source *side, const struct side_event *event)
{
	const struct filter_options *options = side->options;
	bool is_inside = side->open_calls || (side->depth > 0 && options->kernel_view != KERNEL_VIEW_ONLY);
	// When following, an event can be stored after the calls around it were shown.
	bool is_late = side->reading->follows && event->time < side->base.time;
	return !options->no_event && (is_inside || options->event_full) && !is_late &&
	       (side->keeps_task_events || event->notice >= NOTICE_FIRST_USER);
}

// Adds the next event. The task is known to run again at `until`.
static void add_event(struct side_source *side, uint64_t until, struct steps *out)
{
	const struct side_event *event = side->next++;
	if (side->is_held || event->time < side->earliest)
		return;
	if (event->kind != SYSTEM_NOTICE)
		add_call(side, event, out);
	if (event->kind != SYSTEM_NOTICE || !wants_notice(side, event))
		return;
	uint64_t time = MAX(event->time, side->base.time);
	bool is_out = event->notice == NOTICE_SCHED_OUT || event->notice == NOTICE_PREEMPTED;
	if (is_out && side->next < side->end && side->next->kind == SYSTEM_NOTICE &&
	    side->next->notice == NOTICE_SCHED_IN) {
		uint64_t back = CLAMP(side->next->time, time, MAX(until, time));
		side->next++;
		if (!wants_switch(side->options, event->notice))
			return;
		steps_add_enter(out, time,
				event->notice == NOTICE_PREEMPTED ? FUNCTION_PREEMPTED : FUNCTION_SCHEDULE,
				0);
		steps_add_leaves(out, back, 1, 0);
		side->base.time = back;
	} else if (event->notice != NOTICE_SCHED_IN &&
		   (!is_out || wants_switch(side->options, event->notice))) {
		steps_add_notice(out, time, event->notice, event->text, event->size);
		side->base.time = time;
	}
}

static int64_t depth_change(const struct step *step)
{
	if (G_LIKELY(step->kind <= STEP_ENTER))
		return 2 * step->kind - 1;
	if (step->kind != STEP_SUSPEND && step->kind != STEP_RESUME)
		return 0;
	struct op_fiber fiber;
	step_read(step, &fiber);
	return step->kind == STEP_RESUME ? fiber.count : -(int64_t)fiber.count;
}

// Passes on the steps that come no later than `limit`. The first of them does.
static void pass_steps(struct side_source *side, uint64_t limit, struct steps *out)
{
	const struct step *first = side->input.items + side->taken, *step = first;
	// The program runs again, so the kernel's calls have ended even if their exits were lost.
	steps_add_leaves(out, step->time, side->open_calls, EVENT_INFERRED);
	side->open_calls = side->hidden_calls = 0;

	uint64_t time = side->base.time;
	int64_t depth = side->depth;
	for (const struct step *end = side->input.items + side->input.count;
	     step < end && step->time <= limit; step += step_length(step)) {
		depth += depth_change(step);
		time = step->time;
		side->is_held = step->kind == STEP_ENTER && step->value == FUNCTION_WAIT;
	}
	side->depth = depth;
	side->base.time = time;
	side->taken += step - first;
	if (side->options->kernel_view != KERNEL_VIEW_ONLY)
		steps_append(out, first, step - first);
}

// Most batches hold no event, and stay where they are. True for such a batch.
static bool read_inner(struct side_source *side, struct steps *out)
{
	size_t first = out->count;
	side->inner_state = side->inner->read(side->inner, out);
	if (!side->open_calls && !side->hidden_calls && side->options->kernel_view != KERNEL_VIEW_ONLY &&
	    side->inner_state == SOURCE_MORE && side->inner->time <= next_event_time(side)) {
		side->depth = side->inner->depth;
		side->base.time = MAX(side->base.time, side->inner->time);
		return true;
	}
	side->input.count = side->taken = 0;
	if (out->count > first)
		steps_append(&side->input, out->items + first, out->count - first);
	out->count = first;
	return false;
}

static enum source_state side_read(struct source *source, struct steps *out)
{
	struct side_source *side = (struct side_source *)source;
	if (side->taken == side->input.count && side->inner_state != SOURCE_ENDED && read_inner(side, out))
		return SOURCE_MORE;

	// One call of the program's can hold any number of events.
	size_t enough = out->count + 2 * side->reading->batch_size;
	for (;;) {
		uint64_t time = next_event_time(side);
		const struct step *step =
			side->taken < side->input.count ? side->input.items + side->taken : NULL;
		if (!step && (side->inner_state != SOURCE_ENDED || time == UINT64_MAX))
			break;
		if (out->count >= enough)
			return SOURCE_MORE;
		if (step && step->time <= time)
			pass_steps(side, time, out);
		else
			add_event(side, step ? step->time : UINT64_MAX, out);
	}
	// The batch may have ended with a record that gave no step, and an event before that is still to
	// come.
	source->time = MAX(source->time, MIN(side->inner->time, next_event_time(side)));
	return side->inner_state;
}

static void side_destroy(struct source *source)
{
	struct side_source *side = (struct side_source *)source;
	source_destroy(side->inner);
	system_reader_destroy(side->reader);
	g_free(side->input.items);
	g_free(side);
}

struct source *side_source_create(struct source *inner, const struct reading *reading,
				  const struct task *task, const struct filter_options *options,
				  bool keeps_task_events)
{
	struct system_reader *reader = reading->trace->native ? system_reader_create(reading, task) : NULL;
	const GArray *events = reader ? NULL : task->side_events;
	if (!reader && !events && options->kernel_view != KERNEL_VIEW_ONLY)
		return inner;
	struct side_source *side = g_new(struct side_source, 1);
	*side = (struct side_source){ .base = { .read = side_read, .destroy = side_destroy },
				      .inner = inner,
				      .reading = reading,
				      .options = options,
				      .keeps_task_events = keeps_task_events,
				      .earliest = reading->trace->info.values[INFO_SNAPSHOT]
							  ? task->first_time
							  : 0,
				      .reader = reader };
	if (events) {
		side->next = (const struct side_event *)events->data;
		side->end = side->next + events->len;
	}
	return &side->base;
}

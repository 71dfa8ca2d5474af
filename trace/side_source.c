// Merges the kernel's events into a task's steps. Time off the CPU becomes a made-up call.

#include "abi/ops.h"
#include "trace/notice.h"
#include "trace/side_events.h"

struct side_source {
	struct source base;
	struct source *inner;
	const struct filter_options *options;
	const struct side_event *next, *end;
	struct steps input;
	int64_t depth;
};

static bool wants_switch(const struct filter_options *options, uint32_t notice)
{
	if (options->no_sched || options->callers || options->locations)
		return false;
	return notice != NOTICE_PREEMPTED || !options->no_sched_preempt;
}

// Adds the next event. The task is known to run again at `until`.
static void add_event(struct side_source *side, uint64_t until, struct steps *out)
{
	const struct side_event *event = side->next++;
	if (side->depth <= 0 && !side->options->event_full)
		return;
	uint64_t time = MAX(event->time, side->base.time);
	bool is_out = event->notice == NOTICE_SCHED_OUT || event->notice == NOTICE_PREEMPTED;
	if (is_out && side->next < side->end && side->next->notice == NOTICE_SCHED_IN) {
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
		steps_add_notice(out, time, event->notice, event->text,
				 event->text ? strlen(event->text) : 0);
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

// Follows the depth through the steps that come no later than the next event.
static const struct step *pass_earlier_steps(struct side_source *side, const struct step *step,
					     const struct step *end)
{
	uint64_t limit = side->next < side->end ? side->next->time : UINT64_MAX;
	uint64_t time = side->base.time;
	int64_t depth = side->depth;
	for (; step < end && step->time <= limit; step += step_length(step)) {
		depth += depth_change(step);
		time = step->time;
	}
	side->depth = depth;
	side->base.time = time;
	return step;
}

static enum source_state side_read(struct source *source, struct steps *out)
{
	struct side_source *side = (struct side_source *)source;
	size_t first = out->count;
	enum source_state state = side->inner->read(side->inner, out);

	// Most batches hold no event, and stay where they are.
	const struct step *end = out->items + out->count;
	const struct step *step =
		first < out->count ? pass_earlier_steps(side, out->items + first, end) : end;
	side->input.count = 0;
	steps_append(&side->input, step, end - step);
	out->count -= side->input.count;

	for (size_t at = 0; at < side->input.count;) {
		step = side->input.items + at;
		add_event(side, step->time, out);
		size_t count = pass_earlier_steps(side, step, side->input.items + side->input.count) - step;
		steps_append(out, step, count);
		at += count;
	}
	while (state == SOURCE_ENDED && side->next < side->end)
		add_event(side, UINT64_MAX, out);
	source->time = MAX(source->time, side->inner->time);
	return state;
}

static void side_destroy(struct source *source)
{
	struct side_source *side = (struct side_source *)source;
	source_destroy(side->inner);
	g_free(side->input.items);
	g_free(side);
}

struct source *side_source_create(struct source *inner, const struct task *task,
				  const struct filter_options *options)
{
	if (!task->side_events || options->no_event)
		return inner;
	const struct side_event *events = (const struct side_event *)task->side_events->data;
	struct side_source *side = g_new(struct side_source, 1);
	*side = (struct side_source){ .base = { .read = side_read, .destroy = side_destroy },
				      .inner = inner,
				      .options = options,
				      .next = events,
				      .end = events + task->side_events->len };
	return &side->base;
}

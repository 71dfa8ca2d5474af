// Filters one task's steps. Whether -t or -C keeps a call is known only at its exit, so its entry
// waits in a queue, and the queue is cut back if the call is dropped. Memory follows the depth.

#include "abi/ops.h"
#include "trace/filter/plain_run.h"
#include "trace/filter/stack.h"
#include "trace/values.h"

#define MAX_QUEUE (1 << 18) // steps: past this, waiting calls are kept rather than held any longer

bool filter_argument_matches(const struct filter_source *filter, const struct filter_rule *rule,
			     uint32_t function)
{
	const struct value_list *list = trace_value_list(filter->plan->trace, function, SIDE_ARGUMENTS);
	for (uint64_t mark = filter->attachments; list && mark < queue_end(filter);) {
		const struct step *step = filter->queue.items + (mark - filter->released);
		uint64_t value;
		if (step->kind == STEP_ARGUMENTS &&
		    value_payload_argument(list, step_payload(step), step->value, rule->condition.argument,
					   &value))
			return filter_condition_holds(&rule->condition, value);
		mark += step_length(step);
	}
	return false;
}

static void attach_backtrace(struct filter_source *filter, uint64_t time)
{
	filter->attachments = MIN(filter->attachments, queue_end(filter));
	uint32_t *functions =
		steps_add_blank(&filter->queue, time, STEP_BACKTRACE, filter->depth * sizeof(uint32_t));
	for (size_t i = 0; i < filter->depth; i++)
		functions[i] = filter->frames[i + 1].function;
}

static inline void enter(struct filter_source *filter, const struct step *step)
{
	const struct filter_rule *rule = filter_plan_rule(filter->plan, step->value);
	unsigned verdict = judge_entry(filter, rule, step->value, step->time);
	if (G_UNLIKELY(rule->flags) && verdict & VERDICT_FIRE && !(step->flags & EVENT_INHERITED)) {
		if (rule->flags & (RULE_TRACE_ON | RULE_TRACE_OFF))
			filter_fire_toggle(filter, step->time, rule->flags & RULE_TRACE_ON);
		if (rule->flags & RULE_BACKTRACE)
			attach_backtrace(filter, step->time);
	}

	struct filter_frame *frame = &filter->frames[++filter->depth];
	frame->mark = take_attachments(filter);
	if (!frame->is_shown || !filter->is_visible) {
		cut_queue(filter, frame->mark);
		return;
	}
	frame->is_queued = true;
	steps_add(&filter->queue, *step);
	if (keeps_every_duration(filter, frame) || step->flags & EVENT_INHERITED)
		filter->kept_depth = filter->depth;
}

// As with a short call, its time stays its caller's own.
static bool is_too_small(const struct filter_source *filter, const struct filter_frame *frame)
{
	return filter->plan->table[frame->function].function_size < frame->state.min_size &&
	       !filter_is_closed(&filter->plan->settings, frame->state);
}

static inline void leave(struct filter_source *filter, const struct step *step)
{
	uint64_t attachments = take_attachments(filter);
	if (G_UNLIKELY(!filter->depth)) {
		cut_queue(filter, attachments);
		return;
	}
	struct filter_frame *frame = &filter->frames[filter->depth--];
	bool is_kept = filter->kept_depth > filter->depth;
	uint64_t duration = step->time - frame->start;
	bool passes = filter_leave(&filter->plan->table[frame->function], filter->plan->callers_only,
				   frame->threshold, duration);
	if (!frame->is_queued) {
		cut_queue(filter, attachments);
		frame[-1].covered += frame->covered;
		if (passes && filter->is_visible)
			frame[-1].hidden += is_too_small(filter, frame)
						    ? frame->hidden
						    : duration - MIN(frame->covered, duration);
	} else if (is_kept || passes || step->flags & EVENT_UNSEEN) {
		if (!filter->is_visible) {
			cut_queue(filter, attachments);
			hide_time_until(filter, frame, step->time);
		}
		if (frame->hidden)
			steps_add_payload(&filter->queue, step->time, STEP_HIDDEN, &frame->hidden,
					  sizeof(frame->hidden));
		steps_add_leaves(&filter->queue, step->time, 1,
				 step->flags | (filter->is_visible ? 0 : EVENT_UNSEEN));
		frame[-1].covered += duration;
		is_kept = true;
	} else {
		cut_queue(filter, frame->mark);
	}
	if (is_kept)
		filter->kept_depth = filter->depth;
}

static bool shows_count(struct filter_source *filter, const struct step *step)
{
	struct op_count count;
	step_read(step, &count);
	unsigned verdict =
		judge_entry(filter, filter_plan_rule(filter->plan, count.function), count.function, 0);
	return verdict & VERDICT_SHOW && keeps_every_duration(filter, &filter->frames[filter->depth + 1]);
}

static void pass_other(struct filter_source *filter, const struct step *step)
{
	bool passes = filter->is_visible;
	if (step_is_attachment(step)) {
		filter->attachments = MIN(filter->attachments, queue_end(filter));
		steps_append(&filter->queue, step, step_length(step));
		return;
	}
	filter->attachments = NO_MARK;
	if (step->kind == STEP_SUSPEND)
		filter_suspend(filter, step);
	else if (step->kind == STEP_RESUME)
		filter_resume(filter, step);
	else if (step->kind == STEP_NOTICE)
		passes &= !filter_is_closed(&filter->plan->settings, filter->frames[filter->depth].state);
	else if (step->kind == STEP_COUNT)
		passes &= shows_count(filter, step);
	else if (step->kind == STEP_HIDDEN)
		passes &= filter->frames[filter->depth].is_queued;
	else if (passes)
		filter->kept_depth = filter->depth;
	if (passes && step->kind != STEP_SUSPEND && step->kind != STEP_RESUME)
		steps_append(&filter->queue, step, step_length(step));
}

// The calls that end within the run are dropped, and the others are judged as usual.
static const struct step *drop_run(struct filter_source *filter, const struct step *step,
				   const struct step *end, struct run_limits *limits, bool is_closed)
{
	struct filter_frame *top = &filter->frames[filter->depth];
	bool keeps_long_calls = !is_closed && filter->is_visible && !filter->plan->callers_only;
	limits->mask = top->state.inside_notrace ? 0 : filter->plan->all_stoppers & STOPS_DROPPING;
	limits->duration = keeps_long_calls ? top->threshold : UINT64_MAX;
	limits->least_counted = top->threshold;

	struct plain_run run;
	if (is_closed && top->is_queued && filter->is_visible && !filter->plan->callers_only)
		plain_run_find(step, end, limits, true, &run);
	else
		plain_run_find(step, end, limits, false, &run);
	top->hidden += run.outer_time;
	for (uint32_t i = 1; i <= run.depth; i++) {
		if (step_is_attachment(plain_run_open(&run)[i]))
			pass_other(filter, plain_run_open(&run)[i]);
		enter(filter, skip_values(plain_run_open(&run)[i]));
	}
	return run.end;
}

static const struct step *pass_run(struct filter_source *filter, const struct step *step,
				   const struct step *end, struct run_limits *limits)
{
	struct filter_frame *top = &filter->frames[filter->depth];
	limits->mask = filter->plan->all_stoppers & STOPS_PASSING;
	limits->depth = MIN(limits->depth, top->state.depth_left);

	struct plain_run run;
	if (top->is_queued)
		plain_run_find(step, end, limits, false, &run);
	else
		plain_run_find(step, end, limits, true, &run);
	if (run.end == step)
		return step;
	top->covered += run.outer_time;
	steps_append(&filter->queue, step, run.end - step);
	for (uint32_t i = 1; i <= run.depth; i++) {
		uint32_t function = skip_values(plain_run_open(&run)[i])->value;
		judge_entry(filter, &filter->plan->table[function], function, plain_run_open(&run)[i]->time);
		filter->frames[++filter->depth].is_queued = true;
	}
	filter->kept_depth = filter->depth;
	return run.end;
}

// Deals with the plain calls that begin at `step`, and returns the first step that is left.
static const struct step *take_run(struct filter_source *filter, const struct step *step,
				   const struct step *end)
{
	const struct filter_plan *plan = filter->plan;
	const struct filter_frame *top = &filter->frames[filter->depth];
	struct run_limits limits = { .stoppers = plan->stoppers,
				     .depth = RUN_MAX_DEPTH,
				     .duration = UINT64_MAX };
	bool is_closed = filter_is_closed(&plan->settings, top->state);
	if (is_closed || !filter->is_visible || !keeps_every_duration(filter, top))
		return drop_run(filter, step, end, &limits, is_closed);
	return top->state.min_size <= plan->settings.min_size ? pass_run(filter, step, end, &limits) : step;
}

// False once the range is over.
static bool filter_batch(struct filter_source *filter)
{
	filter_plan_rule(filter->plan, trace_function_count(filter->plan->trace) - 1);
	const struct step *step = filter->input.items;
	for (const struct step *end = step + filter->input.count; step != end; step += step_length(step)) {
		if ((step->kind == STEP_ENTER || step->kind == STEP_ARGUMENTS) &&
		    filter->attachments == NO_MARK && filter->inner->time < filter->next_change &&
		    (step = take_run(filter, step, end)) == end)
			break;
		if (G_UNLIKELY(step->time >= filter->next_change)) {
			if (step->time > filter->plan->range.to)
				return false;
			filter_pass_changes(filter, step->time);
		}
		if (step->kind == STEP_ENTER)
			enter(filter, step);
		else if (step->kind == STEP_LEAVE)
			leave(filter, step);
		else
			pass_other(filter, step);
	}
	return true;
}

// A frame that is not queued has nothing to drop, so it need not be looked at again.
static uint64_t first_waiting_mark(struct filter_source *filter)
{
	for (; filter->kept_depth < filter->depth; filter->kept_depth++) {
		const struct filter_frame *frame = &filter->frames[filter->kept_depth + 1];
		if (frame->is_queued)
			return frame->mark;
	}
	return MIN(filter->attachments, queue_end(filter));
}

static void release(struct filter_source *filter, uint64_t mark, struct steps *out)
{
	size_t count = mark - filter->released;
	if (!count)
		return;
	steps_append(out, filter->queue.items, count);
	filter->queue.count -= count;
	memmove(filter->queue.items, filter->queue.items + count, filter->queue.count * sizeof(struct step));
	filter->released = mark;
}

// Calls that never end cannot be judged, and are kept. With tracing off, they were not seen to stay open.
static void finish(struct filter_source *filter, struct steps *out)
{
	cut_queue(filter, take_attachments(filter));
	for (size_t i = filter->depth; i && filter->inner->time >= filter->plan->range.from; i--)
		filter_plan_add_open_call(filter->plan, filter->task, i - 1, filter->frames[i].function);
	for (; !filter->is_visible && filter->depth; filter->depth--)
		steps_add_leaves(&filter->queue, filter->base.time, filter->frames[filter->depth].is_queued,
				 EVENT_UNSEEN);
	release(filter, queue_end(filter), out);
}

static uint64_t last_time_in_range(const struct filter_source *filter)
{
	uint64_t time = filter->base.time;
	for (size_t i = 0; i < filter->input.count && filter->input.items[i].time <= filter->plan->range.to;
	     i += step_length(&filter->input.items[i]))
		time = filter->input.items[i].time;
	return time;
}

static enum source_state filter_read(struct source *source, struct steps *out)
{
	struct filter_source *filter = (struct filter_source *)source;
	filter->input.count = 0;
	enum source_state state = filter->inner->read(filter->inner, &filter->input);
	bool is_in_range = filter_batch(filter);
	filter->plan->goes_past_range |= !is_in_range;
	source->time =
		is_in_range ? MIN(filter->inner->time, filter->plan->range.to) : last_time_in_range(filter);
	if (!is_in_range || state == SOURCE_ENDED) {
		finish(filter, out);
		return SOURCE_ENDED;
	}
	if (filter->queue.count > MAX_QUEUE + filter->depth)
		filter->kept_depth = filter->depth;
	release(filter, first_waiting_mark(filter), out);
	return state;
}

static void filter_destroy(struct source *source)
{
	struct filter_source *filter = (struct filter_source *)source;
	source_destroy(filter->inner);
	g_hash_table_unref(filter->fibers);
	g_free(filter->frames);
	g_free(filter->input.items);
	g_free(filter->queue.items);
	g_free(filter);
}

struct source *filter_source_create(struct source *inner, const struct task *task, struct filter_plan *plan)
{
	if (filter_plan_keeps_every_call(plan))
		return inner;
	struct filter_source *filter = g_new(struct filter_source, 1);
	*filter = (struct filter_source){
		.base = { .read = filter_read, .destroy = filter_destroy },
		.inner = inner,
		.task = task,
		.plan = plan,
		.attachments = NO_MARK,
		.capacity = 16,
		.fibers = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
		.is_on = !plan->options.starts_off,
	};
	steps_reserve(&filter->input, 0);
	steps_reserve(&filter->queue, 0);
	filter->frames = g_new0(struct filter_frame, filter->capacity);
	filter->frames[0].state = filter_root_state(&plan->settings);
	filter->frames[0].threshold = plan->options.threshold;
	return &filter->base;
}

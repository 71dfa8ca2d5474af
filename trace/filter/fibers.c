// A fiber's calls can end on another task, where this filter cannot drop them: they are all kept.

#include "abi/ops.h"
#include "trace/filter/stack.h"

void filter_suspend(struct filter_source *filter, const struct step *step)
{
	struct op_fiber fiber;
	step_read(step, &fiber);
	size_t count = MIN(fiber.count, filter->depth);
	filter->kept_depth = filter->depth -= count;
	GArray *frames = g_array_sized_new(false, false, sizeof(struct filter_frame), count);
	g_array_append_vals(frames, filter->frames + filter->depth + 1, count);
	g_hash_table_insert(filter->fibers, GUINT_TO_POINTER(fiber.fiber), frames);

	fiber.count = 0;
	for (size_t i = 1; i <= count; i++)
		fiber.count += filter->frames[filter->depth + i].is_queued;
	if (!filter->is_visible)
		steps_add_leaves(&filter->queue, step->time, fiber.count, EVENT_UNSEEN);
	else if (fiber.count)
		steps_add_payload(&filter->queue, step->time, STEP_SUSPEND, &fiber, sizeof(fiber));
}

// The frames that this task saved know how their conditions came out, so they are preferred.
static void restore_frames(struct filter_source *filter, const struct step *step,
			   const struct op_fiber *fiber)
{
	const GArray *saved = g_hash_table_lookup(filter->fibers, GUINT_TO_POINTER(fiber->fiber));
	const struct frame_record *records = (const void *)((const struct op_fiber *)step_payload(step) + 1);
	bool is_listed = step->value > sizeof(*fiber);
	for (uint32_t i = 0; i < fiber->count; i++) {
		const struct filter_frame *old =
			saved && i < saved->len ? &g_array_index(saved, struct filter_frame, i) : NULL;
		struct frame_record record =
			is_listed ? records[i] : (struct frame_record){ .start = step->time };
		judge_entry(filter, filter_plan_rule(filter->plan, record.function), record.function,
			    record.start);
		struct filter_frame *frame = &filter->frames[++filter->depth];
		if (old && (!is_listed || (old->start == record.start && old->function == record.function)))
			*frame = *old;
		frame->is_queued = frame->is_shown && filter->is_visible;
	}
	g_hash_table_remove(filter->fibers, GUINT_TO_POINTER(fiber->fiber));
}

void filter_resume(struct filter_source *filter, const struct step *step)
{
	struct op_fiber fiber;
	step_read(step, &fiber);
	size_t base = filter->depth;
	restore_frames(filter, step, &fiber);
	filter->kept_depth = filter->depth;

	fiber.count = 0;
	for (size_t i = base + 1; i <= filter->depth; i++)
		fiber.count += filter->frames[i].is_queued;
	if (!fiber.count)
		return;
	struct op_fiber *copy = steps_add_blank(&filter->queue, step->time, STEP_RESUME,
						sizeof(fiber) + fiber.count * sizeof(struct frame_record));
	*copy = fiber;
	struct frame_record *record = (struct frame_record *)(copy + 1);
	for (const struct filter_frame *frame = filter->frames + base + 1;
	     frame <= filter->frames + filter->depth; frame++) {
		if (frame->is_queued)
			*record++ =
				(struct frame_record){ .start = frame->start, .function = frame->function };
	}
}

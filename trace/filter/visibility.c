// Where a task comes into sight or goes out of it: at the ends of a range, and at trace_on and trace_off.

#include "trace/filter/stack.h"

// Opens the calls that began out of sight.
static void reveal_frames(struct filter_source *filter, uint64_t now, bool is_range_start)
{
	unsigned flags =
		EVENT_INHERITED | (is_range_start || filter->plan->trace->legacy ? 0 : EVENT_UNCOUNTED);
	struct filter_frame *innermost = filter->frames;
	for (size_t i = 1; i <= filter->depth; i++) {
		struct filter_frame *frame = &filter->frames[i];
		if (frame->is_queued)
			innermost = frame;
		if (!frame->is_shown || frame->is_queued || function_is_off_cpu(frame->function))
			continue;
		uint64_t start = is_range_start ? now : CLAMP(frame->start, filter->hidden_since, now);
		hide_time_until(filter, innermost, start);
		innermost = frame;
		frame->is_queued = true;
		frame->mark = queue_end(filter);
		frame->hidden = frame->covered = 0;
		frame->start = is_range_start ? now : frame->start;
		filter->kept_depth = !is_range_start || keeps_every_duration(filter, frame)
					     ? i
					     : MIN(filter->kept_depth, i - 1);
		steps_add_enter(&filter->queue, start, frame->function, flags);
	}
	hide_time_until(filter, innermost, now);
}

static void update_visibility(struct filter_source *filter, uint64_t now)
{
	const struct time_range *range = &filter->plan->range;
	bool was_visible = filter->is_visible;
	filter->is_visible = filter->is_on && now >= range->from;
	// As when recording, calls that are open at a switch are kept: part of them is out of sight.
	if (was_visible && !filter->is_visible) {
		filter->hidden_since = filter->unseen_since = now;
		filter->kept_depth = filter->depth;
	}
	if (was_visible || !filter->is_visible)
		return;

	// The values of the entry that switched tracing on are already queued, and belong after these.
	size_t first = take_attachments(filter) - filter->released, count = filter->queue.count - first;
	g_autofree struct step *held =
		count ? g_memdup2(filter->queue.items + first, count * sizeof(*held)) : NULL;
	filter->queue.count = first;
	reveal_frames(filter, now, range->from && !filter->hidden_since);
	filter->attachments = count ? queue_end(filter) : NO_MARK;
	steps_append(&filter->queue, held, count);
}

void filter_pass_changes(struct filter_source *filter, uint64_t now)
{
	const struct filter_plan *plan = filter->plan;
	filter->next_change =
		now < plan->range.from ? plan->range.from : plan->range.to + (plan->range.to < UINT64_MAX);
	for (; !plan->collects_toggles && filter->next_toggle < plan->toggles->len; filter->next_toggle++) {
		const struct toggle *toggle =
			&g_array_index(plan->toggles, struct toggle, filter->next_toggle);
		if (toggle->time >= now) {
			filter->next_change = MIN(filter->next_change, toggle->time + 1);
			break;
		}
		filter->is_on = toggle->on;
	}
	update_visibility(filter, now);
}

void filter_fire_toggle(struct filter_source *filter, uint64_t now, bool on)
{
	struct toggle toggle = { now, on };
	if (filter->plan->collects_toggles)
		g_array_append_val(filter->plan->toggles, toggle);
	filter->is_on = on;
	update_visibility(filter, now);
}

// The state of one task's filter: its open calls, and the steps that wait to be passed on.
#pragma once

#include "trace/filter/plan.h"

#define NO_MARK UINT64_MAX

struct filter_frame {
	uint64_t start;
	uint64_t threshold;
	uint64_t mark;    // where its steps begin, counted from the first step ever queued
	uint64_t covered; // time in the callees that were passed on
	uint64_t hidden;  // time in the callees that were left out, other than for being short or small
	struct filter_state state;
	uint32_t function;
	bool is_shown;
	bool is_queued; // a shown call is not, if it began while tracing was off or before the range
};

struct filter_source {
	struct source base;
	struct source *inner;
	const struct task *task;
	struct filter_plan *plan;
	struct steps input, queue;
	uint64_t released;    // steps that have left the queue
	uint64_t attachments; // the mark of those that await their entry or exit

	struct filter_frame *frames; // [0] is the root
	size_t depth, capacity;
	size_t kept_depth;  // the frames up to here can no longer be dropped
	GHashTable *fibers; // GArray of their frames, by id

	bool is_on, is_visible;
	uint32_t next_toggle;
	uint64_t next_change;  // no toggle or end of the range comes before this
	uint64_t hidden_since; // tracing was last switched off then, or 0
	uint64_t unseen_since; // while it is off: the earlier time has been given to frames
};

static inline uint64_t queue_end(const struct filter_source *filter)
{
	return filter->released + filter->queue.count;
}

static inline void cut_queue(struct filter_source *filter, uint64_t mark)
{
	filter->queue.count = mark - filter->released;
}

static inline uint64_t take_attachments(struct filter_source *filter)
{
	uint64_t mark = MIN(filter->attachments, queue_end(filter));
	filter->attachments = NO_MARK;
	return mark;
}

static inline bool keeps_every_duration(const struct filter_source *filter, const struct filter_frame *frame)
{
	return !frame->threshold && !filter->plan->callers_only;
}

// What happens while tracing is off is nobody's self time.
static inline void hide_time_until(struct filter_source *filter, struct filter_frame *frame, uint64_t time)
{
	frame->hidden += time - MIN(filter->unseen_since, time);
	filter->unseen_since = MAX(filter->unseen_since, time);
}

// Of the entry whose values are queued.
bool filter_argument_matches(const struct filter_source *filter, const struct filter_rule *rule,
			     uint32_t function);

// visibility.c
void filter_pass_changes(struct filter_source *filter, uint64_t now);
void filter_fire_toggle(struct filter_source *filter, uint64_t now, bool on);

// fibers.c
void filter_suspend(struct filter_source *filter, const struct step *step);
void filter_resume(struct filter_source *filter, const struct step *step);

// Works out the frame above the top one, without pushing it yet.
static inline __attribute__((always_inline)) unsigned
judge_entry(struct filter_source *filter, const struct filter_rule *rule, uint32_t function, uint64_t start)
{
	if (G_UNLIKELY(filter->depth + 1 == filter->capacity)) {
		filter->capacity *= 2;
		filter->frames = g_renew(struct filter_frame, filter->frames, filter->capacity);
	}
	struct filter_frame *frame = &filter->frames[filter->depth + 1];
	struct filter_state state = frame[-1].state;
	bool holds = G_LIKELY(!rule->condition.argument) || filter_argument_matches(filter, rule, function);
	unsigned verdict = filter_enter(&filter->plan->settings, rule, holds, &state);
	uint64_t threshold = frame[-1].threshold;
	*frame =
		(struct filter_frame){ .start = start,
				       .threshold = verdict & VERDICT_SHOW ? filter_threshold(rule, threshold)
									   : threshold,
				       .state = state,
				       .function = function,
				       .is_shown = verdict & VERDICT_SHOW };
	return verdict;
}

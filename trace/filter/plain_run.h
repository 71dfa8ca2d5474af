// Most steps are entries and exits that no rule names, and the filter drops or passes on a whole run
// of them. This finds the end of such a run without branching on entry or exit, which no processor
// could predict.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "trace/step.h"

#define RUN_MAX_DEPTH 256

// The steps that end a run, apart from those with flags or a payload.
struct run_limits {
	const uint8_t *stoppers; // by function: its entry, if this has a bit of `mask`
	unsigned mask;
	uint32_t depth;         // an entry below this many levels; at most RUN_MAX_DEPTH
	uint64_t duration;      // the exit of a call that took this long, or began before the run
	uint64_t least_counted; // for `outer_time`
};

struct plain_run {
	const struct step *end;
	uint64_t outer_time; // in its outermost finished calls that took at least `least_counted`
	uint32_t depth;
	struct step open[RUN_MAX_DEPTH + 2]; // from index 1: the entries whose exits come after it
};

static inline __attribute__((always_inline)) void plain_run_find(const struct step *step,
								 const struct step *end,
								 const struct run_limits *limits,
								 bool wants_outer_time, struct plain_run *run)
{
	const struct run_limits at = *limits;
	uint64_t outer_time = 0;
	size_t depth = 0;
	run->open[0].time = 0;
#pragma GCC unroll 4
	for (; step < end; step++) {
		uint32_t kind_and_flags;
		memcpy(&kind_and_flags, &step->kind, sizeof(kind_and_flags));
		if (G_UNLIKELY(kind_and_flags > STEP_ENTER))
			break;
		uint64_t is_exit = (uint64_t)kind_and_flags - 1; // all ones, or 0
		uint64_t duration = (step->time - run->open[depth].time) & is_exit;
		size_t next_depth = depth + (is_exit | 1);
		if (G_UNLIKELY(next_depth > at.depth) || G_UNLIKELY(duration >= at.duration) ||
		    G_UNLIKELY(at.stoppers[step->value] & at.mask))
			break;
		if (wants_outer_time)
			outer_time += duration & -(uint64_t)(!next_depth & (duration >= at.least_counted));
		run->open[depth + 1] = *step;
		depth = next_depth;
	}
	run->end = step;
	run->outer_time = outer_time;
	run->depth = depth;
}

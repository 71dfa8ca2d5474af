// Most steps are entries and exits that no rule names, and the filter drops or passes on a whole run
// of them. This finds the end of such a run without branching on entry or exit, which no processor
// could predict.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "trace/step.h"

#define RUN_MAX_DEPTH 256

// The steps that end a run, apart from those with flags or any payload but values, and the exits of
// calls that began before it.
struct run_limits {
	const uint8_t *stoppers; // by function: its entry, if this has a bit of `mask`
	unsigned mask;
	uint32_t depth;         // an entry below this many levels; at most RUN_MAX_DEPTH
	uint64_t duration;      // any step of a call that has lasted this long
	uint64_t least_counted; // for `outer_time`
};

struct plain_run {
	const struct step *end;
	uint64_t outer_time; // in its outermost finished calls that took at least `least_counted`
	uint32_t depth;
	// From index 1: the entries whose exits come after it, each from its values if it has any.
	const struct step *open[RUN_MAX_DEPTH + 2];
};

static inline const struct step *skip_values(const struct step *step)
{
	return step->kind == STEP_ARGUMENTS || step->kind == STEP_RETVAL ? step + step_length(step) : step;
}

// 0 for a plain exit and 1 for a plain entry.
static inline uint32_t step_kind_and_flags(const struct step *step)
{
	uint32_t both;
	memcpy(&both, (const char *)step + offsetof(struct step, kind), sizeof(both));
	return both;
}

static inline __attribute__((always_inline)) void plain_run_find(const struct step *first,
								 const struct step *end,
								 const struct run_limits *limits,
								 bool wants_outer_time, struct plain_run *run)
{
	const struct run_limits at = *limits;
	uint64_t outer_time = 0, outer_start = 0;
	size_t depth = 0;
	while (first < end) {
		const struct step *step = first;
		if (G_UNLIKELY(step_kind_and_flags(step) > STEP_ENTER) &&
		    ((step = skip_values(step)) == end || step_kind_and_flags(step) > STEP_ENTER))
			break;
		size_t next_depth = depth + 2 * (size_t)step_kind_and_flags(step) - 1;
		outer_start ^= (outer_start ^ step->time) & -(uint64_t)!depth;
		uint64_t duration = step->time - outer_start; // so far, of the outermost open call
		if (G_UNLIKELY(next_depth > at.depth) || G_UNLIKELY(duration >= at.duration) ||
		    G_UNLIKELY(at.stoppers[step->value] & at.mask))
			break;
		if (wants_outer_time)
			outer_time += duration & -(uint64_t)(!next_depth & (duration >= at.least_counted));
		run->open[depth + 1] = first;
		depth = next_depth;
		first = step + 1;
	}
	run->end = first;
	run->outer_time = outer_time;
	run->depth = depth;
}

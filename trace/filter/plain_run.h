// Most steps are entries and exits that no rule names, and the filter drops or passes on a whole run
// of them. This finds the end of such a run without branching on entry or exit, which no processor
// could predict.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "trace/step.h"

#define RUN_MAX_DEPTH 256
#define RUN_STRIDE 8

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
	const struct step
		*slots[RUN_STRIDE + RUN_MAX_DEPTH + 2]; // the first few take a stride's stray writes
};

// From index 1: the entries whose exits come after the run, each from its values if it has any.
static inline const struct step **plain_run_open(struct plain_run *run)
{
	return run->slots + RUN_STRIDE;
}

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

// Takes RUN_STRIDE plain steps at once, with each limit tested only once. False if they have to be taken
// singly.
static inline __attribute__((always_inline)) bool take_stride(const struct step *steps,
							      const struct run_limits *limits,
							      uint64_t outer_start, const struct step **open,
							      size_t *depth)
{
	uint32_t kinds = 0, stoppers = 0;
#pragma GCC unroll 8
	for (int i = 0; i < RUN_STRIDE; i++)
		kinds |= step_kind_and_flags(&steps[i]);
	if (kinds > STEP_ENTER || *depth + RUN_STRIDE > limits->depth ||
	    steps[RUN_STRIDE - 1].time - (*depth ? outer_start : steps->time) >= limits->duration)
		return false;
	if (limits->mask) {
#pragma GCC unroll 8
		for (int i = 0; i < RUN_STRIDE; i++)
			stoppers |= limits->stoppers[steps[i].value];
		if (stoppers & limits->mask)
			return false;
	}
	// If the depth goes below 0, single steps will end the run there with nothing open, so what this has
	// overwritten does not matter.
	ptrdiff_t now = *depth, signs = 0;
#pragma GCC unroll 8
	for (int i = 0; i < RUN_STRIDE; i++) {
		open[now + 1] = &steps[i];
		now += 2 * (ptrdiff_t)step_kind_and_flags(&steps[i]) - 1;
		signs |= now;
	}
	if (signs < 0)
		return false;
	*depth = now;
	return true;
}

static inline __attribute__((always_inline)) void plain_run_find(const struct step *first,
								 const struct step *end,
								 const struct run_limits *limits,
								 bool wants_outer_time, struct plain_run *run)
{
	const struct run_limits at = *limits;
	const struct step **open = plain_run_open(run), *next_stride = first;
	uint64_t outer_time = 0, outer_start = 0;
	size_t depth = 0;
	while (first < end) {
		if (!wants_outer_time && first >= next_stride) {
			while (end - first > RUN_STRIDE &&
			       take_stride(first, &at, outer_start, open, &depth)) {
				first += RUN_STRIDE;
				outer_start = open[1]->time;
			}
			next_stride = first + RUN_STRIDE;
		}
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
		open[depth + 1] = first;
		depth = next_depth;
		first = step + 1;
	}
	run->end = first;
	run->outer_time = outer_time;
	run->depth = depth;
}

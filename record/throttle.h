// --throttle: finds the functions that are hot and tiny, and has libmcount only count their calls.
#pragma once

#include "record/clock.h"
#include "record/segment.h"

struct throttle;

struct throttle *throttle_create(struct segment *segment,
				 bool (*is_eligible)(void *context, uint32_t function), void *context);
void throttle_destroy(struct throttle *throttle);

// Looks at some words of a ring. Any thread may call this.
void throttle_observe(struct throttle *throttle, const uint64_t *words, size_t count,
		      const struct clock_line *line);
// Tells the traced threads of the functions that have been found since.
void throttle_publish(struct throttle *throttle);
// Of uint32_t: the function that each of a ring's counters is for.
const GArray *throttle_functions(const struct throttle *throttle);

// Chooses how much of a large trace the timeline keeps, from the histograms of its profile.
#pragma once

#include "trace/profile/profile.h"

struct detail {
	uint64_t threshold;  // every call at least this long is kept; 0 keeps all
	uint64_t run_span;   // the others are merged into runs about this long
	uint32_t slowest;    // how many of each function's slowest calls are kept, at most
	uint32_t resolution; // inside a function's slowest call, so are those that take this share of it
};

// `budget` is about how many slices the timeline may have; `elapsed`, how much time they have to cover.
struct detail detail_choose(const struct profile *profile, uint64_t budget, uint64_t elapsed);
// The least duration that at most `count` of the calls reach.
uint64_t detail_threshold(const struct histogram *histogram, uint64_t count);

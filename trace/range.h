// -r START~END.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "utils/error.h"

struct time_range {
	uint64_t from, to; // inclusive
	bool is_elapsed;   // it was given as time since the start
};

// A side with a unit counts from `start`; one without is a timestamp. NULL text is all time.
struct error *range_parse(const char *text, uint64_t start, struct time_range *ret);
// Reads SECONDS[.FRACTION], and returns what follows it; NULL if it is not there.
const char *parse_timestamp(const char *text, uint64_t *ns);

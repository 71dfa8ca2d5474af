// Numbers as users type them. An error quotes the text and says what is expected.
#pragma once

#include <stdint.h>

#include "utils/error.h"

// A decimal, then ns (the default), us, ms, s, m or h, in any case; also nsec, usec, msec, sec, min.
struct error *parse_time(const char *text, uint64_t *ns);
// For times that nobody means in nanoseconds.
struct error *parse_time_with_unit(const char *text, uint64_t *ns);
// A decimal, then optionally K, M or G.
struct error *parse_size(const char *text, uint64_t *bytes);
struct error *parse_count(const char *text, uint64_t min, uint64_t max, uint64_t *count);

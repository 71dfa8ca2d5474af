// Turns the ticks in event words into nanoseconds. Each batch of events lies between two readings of
// both clocks, so times follow the kernel's clock however that is steered, and nothing is calibrated.
#pragma once

#include <stdlib.h>

#include "abi/ring.h"
#include "abi/session.h"
#include "record/options.h"

#define COARSE_RESOLUTION_NS 100000

struct clock_pair {
	uint64_t ticks;
	uint64_t nanoseconds;
};

struct clock_line {
	struct clock_pair from, to;
	int64_t slope; // nanoseconds a tick, times 2^32
};

// Fills in the settings' clock fields.
void clock_choose(enum record_clock choice, struct session_settings *settings);
const char *clock_name(enum record_clock choice);
clockid_t clock_id_of(enum record_clock choice);
struct clock_pair clock_read(const struct session_settings *settings);
uint64_t clock_nanoseconds(clockid_t id);
uint64_t clock_monotonic_ns(void);
// Add it to a time on this clock for Unix time.
int64_t clock_utc_offset(enum record_clock choice);

struct clock_line clock_line_between(struct clock_pair from, struct clock_pair to);

// An event word holds too few bits to tell times further apart than this: over two minutes.
#define CLOCK_WORD_RANGE (1ULL << (63 - EVENT_CODE_BITS))

static inline bool clock_line_is_short(const struct clock_line *line)
{
	return line->to.ticks - line->from.ticks < CLOCK_WORD_RANGE;
}

static inline int64_t ticks_since(struct clock_pair pair, uint64_t word)
{
	return (int64_t)(word - event_word(pair.ticks, 0)) >> EVENT_CODE_BITS;
}

static inline uint64_t clock_time_from(struct clock_pair pair, int64_t slope, uint64_t word)
{
	// Both factors are scaled so that the result is the product's upper half.
	int64_t scaled_ticks = (word & ~(uint64_t)EVENT_CODE_MASK) - event_word(pair.ticks, 0);
	return pair.nanoseconds + (int64_t)((__int128)scaled_ticks * (slope << (32 - EVENT_CODE_BITS)) >> 64);
}

// After the recorder was suspended for long, an event belongs to whichever end it is nearer to.
static inline uint64_t clock_time(const struct clock_line *line, uint64_t word)
{
	bool is_late = !clock_line_is_short(line) &&
		       llabs(ticks_since(line->to, word)) < llabs(ticks_since(line->from, word));
	return clock_time_from(is_late ? line->to : line->from, line->slope, word);
}

// Advances session->coarse_time until it is destroyed.
struct ticker;
struct error *ticker_create(struct session *session, struct ticker **ret);
void ticker_destroy(struct ticker *ticker);

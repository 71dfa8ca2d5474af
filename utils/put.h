// Formatting into memory that the caller has reserved (output_reserve). Each function returns the end
// of what it wrote and adds no NUL. It may scribble on up to PUT_MAX bytes past any padding.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define PUT_MAX 64
#define DURATION_WIDTH 10
#define TIMESTAMP_WIDTH 18

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_SECOND 1000000000ULL

// Entry n is n as three digits, then the number of its leading zeros (2 for 0).
extern const char put_triples[1000][4];

static inline char *put_bytes(char *to, const void *bytes, size_t size)
{
	memcpy(to, bytes, size);
	return to + size;
}

#define put_literal(to, literal) put_bytes(to, "" literal, sizeof(literal) - 1)

static inline char *put_spaces(char *to, size_t count)
{
	memset(to, ' ', count);
	return to + count;
}

// "%03u" of a value under 1000.
static inline char *put_triple(char *to, uint32_t value)
{
	memcpy(to, put_triples[value], 4);
	return to + 3;
}

// Of a value under 1000.
static inline char *put_small_uint(char *to, uint32_t value)
{
	const char *triple = put_triples[value];
	uint32_t digits;
	memcpy(&digits, triple, 4);
	digits >>= 8 * triple[3];
	memcpy(to, &digits, 4);
	return to + 3 - triple[3];
}

char *put_large_uint(char *to, uint64_t value);

static inline char *put_uint(char *to, uint64_t value)
{
	return value < 1000 ? put_small_uint(to, value) : put_large_uint(to, value);
}

char *put_int(char *to, int64_t value);
char *put_hex(char *to, uint64_t value); // lower case, no "0x"
// Right-aligned with spaces, like "%*lu" and "%*lx".
char *put_uint_padded(char *to, uint64_t value, size_t width);
char *put_hex_padded(char *to, uint64_t value, size_t width);
// Seconds, a point and nine digits; the seconds are right-aligned in `width` (8 in a column).
char *put_timestamp(char *to, uint64_t ns, size_t width);

enum duration_unit {
	UNIT_US,
	UNIT_MS,
	UNIT_SECOND,
	UNIT_MINUTE,
	UNIT_HOUR,
};

// A duration as it is shown. In minutes the fraction is the remaining seconds; in hours, minutes.
struct duration_parts {
	uint32_t whole;
	uint32_t fraction;
	enum duration_unit unit;
};

extern const char duration_unit_names[][3]; // two characters each

struct duration_parts duration_split(uint64_t ns);

// "%3u.%03u " for a whole part under 1000.
static inline char *put_duration_number(char *to, uint32_t whole, uint32_t fraction)
{
	static const uint32_t zeros_to_spaces[] = { 0, 0x10, 0x1010 };
	uint32_t digits;
	memcpy(&digits, put_triples[whole], 4);
	digits ^= zeros_to_spaces[digits >> 24];
	memcpy(to, &digits, 4);
	to[3] = '.';
	put_triple(to + 4, fraction);
	to[7] = ' ';
	return to + 8;
}

#include "utils/put.h"

#include <endian.h>

#define BILLION 1000000000U
#define SHORT_PADDING 16
#define EACH_BYTE 0x0101010101010101U

#define TRIPLE(a, b, c) { '0' + (a), '0' + (b), '0' + (c), (a) ? 0 : (b) ? 1 : 2 },
#define TEN(a, b)       \
	TRIPLE(a, b, 0) \
	TRIPLE(a, b, 1) \
	TRIPLE(a, b, 2) \
	TRIPLE(a, b, 3) \
	TRIPLE(a, b, 4) TRIPLE(a, b, 5) TRIPLE(a, b, 6) TRIPLE(a, b, 7) TRIPLE(a, b, 8) TRIPLE(a, b, 9)
#define HUNDRED(a) \
	TEN(a, 0) TEN(a, 1) TEN(a, 2) TEN(a, 3) TEN(a, 4) TEN(a, 5) TEN(a, 6) TEN(a, 7) TEN(a, 8) TEN(a, 9)

const char put_triples[1000][4] = { HUNDRED(0) HUNDRED(1) HUNDRED(2) HUNDRED(3) HUNDRED(4) HUNDRED(5)
					    HUNDRED(6) HUNDRED(7) HUNDRED(8) HUNDRED(9) };

const char duration_unit_names[][3] = { "us", "ms", " s", " m", " h" };

static inline char *put_under_a_billion(char *to, uint32_t value)
{
	if (value >= 1000000)
		return put_triple(put_triple(put_small_uint(to, value / 1000000), value / 1000 % 1000),
				  value % 1000);
	return value >= 1000 ? put_triple(put_small_uint(to, value / 1000), value % 1000)
			     : put_small_uint(to, value);
}

static inline char *put_nine_digits(char *to, uint32_t value)
{
	return put_triple(put_triple(put_triple(to, value / 1000000), value / 1000 % 1000), value % 1000);
}

char *put_large_uint(char *to, uint64_t value)
{
	if (value < BILLION)
		return put_under_a_billion(to, value);
	uint64_t high = value / BILLION;
	to = high < BILLION ? put_under_a_billion(to, high)
			    : put_nine_digits(put_small_uint(to, high / BILLION), high % BILLION);
	return put_nine_digits(to, value % BILLION);
}

char *put_int(char *to, int64_t value)
{
	if (value >= 0)
		return put_uint(to, value);
	*to = '-';
	return put_uint(to + 1, -(uint64_t)value);
}

static size_t hex_length(uint64_t value)
{
	return (67 - __builtin_clzll(value | 1)) / 4;
}

// All eight at once: each digit is spread into a byte of its own, and those above 9 move up to the letters.
static inline void put_eight_hex_digits(char *to, uint32_t value)
{
	uint64_t digits = value;
	digits = (digits | digits << 16) & 0x0000ffff0000ffffU;
	digits = (digits | digits << 8) & 0x00ff00ff00ff00ffU;
	digits = (digits | digits << 4) & 0x0f * EACH_BYTE;
	uint64_t letters = (digits + 6 * EACH_BYTE) >> 4 & EACH_BYTE;
	digits = htobe64(digits + '0' * EACH_BYTE + letters * ('a' - '0' - 10));
	memcpy(to, &digits, sizeof(digits));
}

char *put_hex(char *to, uint64_t value)
{
	size_t length = hex_length(value);
	value <<= 64 - 4 * length;
	put_eight_hex_digits(to, value >> 32);
	put_eight_hex_digits(to + 8, value);
	return to + length;
}

static char *put_padding(char *to, size_t length, size_t width)
{
	size_t count = length < width ? width - length : 0;
	// A fixed size needs no call.
	if (count <= SHORT_PADDING)
		put_spaces(to, SHORT_PADDING);
	else
		put_spaces(to, count);
	return to + count;
}

char *put_uint_padded(char *to, uint64_t value, size_t width)
{
	size_t length = 1;
	for (uint64_t power = 10; length < width && length < 20 && value >= power; power *= 10)
		length++;
	return put_uint(put_padding(to, length, width), value);
}

char *put_hex_padded(char *to, uint64_t value, size_t width)
{
	return put_hex(put_padding(to, hex_length(value), width), value);
}

char *put_timestamp(char *to, uint64_t ns, size_t width)
{
	to = put_literal(put_uint_padded(to, ns / NS_PER_SECOND, width), ".");
	return put_nine_digits(to, ns % NS_PER_SECOND);
}

struct duration_parts duration_split(uint64_t ns)
{
	if (ns < NS_PER_MS)
		return (struct duration_parts){ ns / 1000, ns % 1000, UNIT_US };
	if (ns < NS_PER_SECOND)
		return (struct duration_parts){ ns / NS_PER_MS, ns / NS_PER_US % 1000, UNIT_MS };
	uint64_t seconds = ns / NS_PER_SECOND;
	if (seconds < 60)
		return (struct duration_parts){ seconds, ns / NS_PER_MS % 1000, UNIT_SECOND };
	if (seconds < 3600)
		return (struct duration_parts){ seconds / 60, seconds % 60, UNIT_MINUTE };
	return (struct duration_parts){ seconds / 3600, seconds / 60 % 60, UNIT_HOUR };
}

#include "utils/put.h"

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

char *put_large_uint(char *to, uint64_t value)
{
	uint32_t triples[6];
	size_t count = 0;
	for (; value >= 1000; value /= 1000)
		triples[count++] = value % 1000;
	to = put_uint(to, value);
	while (count)
		to = put_triple(to, triples[--count]);
	return to;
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

char *put_hex(char *to, uint64_t value)
{
	size_t length = hex_length(value);
	for (size_t i = length; i--; value >>= 4)
		to[i] = "0123456789abcdef"[value & 15];
	return to + length;
}

static char *put_padding(char *to, size_t length, size_t width)
{
	return length < width ? put_spaces(to, width - length) : to;
}

char *put_uint_padded(char *to, uint64_t value, size_t width)
{
	size_t length = 1;
	for (uint64_t rest = value; rest >= 10; rest /= 10)
		length++;
	return put_uint(put_padding(to, length, width), value);
}

char *put_hex_padded(char *to, uint64_t value, size_t width)
{
	return put_hex(put_padding(to, hex_length(value), width), value);
}

char *put_timestamp(char *to, uint64_t ns, size_t width)
{
	uint32_t fraction = ns % NS_PER_SECOND;
	to = put_uint_padded(to, ns / NS_PER_SECOND, width);
	*to++ = '.';
	to = put_triple(to, fraction / 1000000);
	to = put_triple(to, fraction / 1000 % 1000);
	return put_triple(to, fraction % 1000);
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

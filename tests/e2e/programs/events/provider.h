#undef TRACEPOINT_PROVIDER
#define TRACEPOINT_PROVIDER demo
#undef TRACEPOINT_INCLUDE
#define TRACEPOINT_INCLUDE "tests/e2e/programs/events/provider.h"

#if !defined(PROVIDER_H) || defined(TRACEPOINT_HEADER_MULTI_READ)
#define PROVIDER_H

#include <lttng/tracepoint.h>

// clang-format off
TRACEPOINT_ENUM(demo, color, TP_ENUM_VALUES(ctf_enum_value("red", 0) ctf_enum_value("green", 1)))

TRACEPOINT_EVENT(demo, all, TP_ARGS(int, number, const char *, text, const short *, list),
	TP_FIELDS(
		ctf_integer(int8_t, small, -number)
		ctf_integer(uint64_t, wide, UINT64_MAX - number)
		ctf_integer_hex(unsigned, mask, 0xff00 + number)
		ctf_integer_network(uint16_t, port, 0x901f)
		ctf_integer_nowrite(int, hidden, number)
		ctf_float(float, half, number / 2.0f)
		ctf_float(double, quarter, number / 4.0)
		ctf_string(text, text)
		ctf_array(short, array, list, 2)
		ctf_sequence(short, list, list, unsigned, number)
		ctf_array_text(char, letters, "abcdef", 3)
		ctf_sequence_text(char, part, "uvwxyz", size_t, number)
		ctf_enum(demo, color, int, color, 1)))

TRACEPOINT_EVENT_CLASS(demo, pair, TP_ARGS(long, a, long, b),
	TP_FIELDS(ctf_integer(long, a, a) ctf_integer(long, b, b)))
TRACEPOINT_EVENT_INSTANCE(demo, pair, sum, TP_ARGS(long, a, long, b))
TRACEPOINT_EVENT(demo, empty, TP_ARGS(), TP_FIELDS())
// clang-format on

#endif

#include <lttng/tracepoint-event.h>

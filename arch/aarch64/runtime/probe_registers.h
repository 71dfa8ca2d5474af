// What probe_trampoline saves.
#pragma once

#include <stdint.h>

#include "runtime/float_registers.h"

// x0 to x30 come first.
enum {
	PROBE_STACK_POINTER = 31,
	PROBE_SITE, // the address of the no-op
	PROBE_REGISTER_COUNT
};

struct probe_registers {
	uint64_t words[PROBE_REGISTER_COUNT];
};

// The 64 bits after a long double's leading 1. Its sign and exponent are the 16 bits at this offset.
#define LONG_DOUBLE_EXPONENT_AT 14
static inline uint64_t long_double_fraction(const uint64_t *words)
{
	return words[1] << 16 | words[0] >> 48;
}

// How far stubs may be from their module, and how code holds that distance.
#pragma once

#include <stdint.h>

// That of a 32-bit displacement. Staying short of 2 GB also keeps a non-PIE program's stubs out of
// AddressSanitizer's shadow memory.
#define STUB_REACH 0x7f000000UL
#define STUB_REACH_LIMITS_DATA 1
// Lower addresses stay unmapped, so that a null pointer with an offset still faults.
#define STUB_LOWEST_ADDRESS (1UL << 28)

static inline void distance_add(uint8_t *field, int64_t distance)
{
	uint32_t value;
	__builtin_memcpy(&value, field, sizeof(value));
	value += (uint32_t)distance;
	__builtin_memcpy(field, &value, sizeof(value));
}

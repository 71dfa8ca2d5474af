// How far stubs may be from their module, and how code holds that distance.
#pragma once

#include <stdint.h>

// That of a branch. Data is reached with adrp, which goes further than any module is long.
#define STUB_REACH (128UL << 20)
#define STUB_REACH_LIMITS_DATA 0
// A program that is not position-independent starts at 4 MB, and its heap needs the room above it.
#define STUB_LOWEST_ADDRESS (1UL << 20)

#define ADRP_PAGE_BITS 12

static inline uint32_t bits_of(uint32_t word, unsigned position, unsigned count)
{
	return word >> position & ((1U << count) - 1);
}

static inline uint32_t with_bits(uint32_t word, unsigned position, unsigned count, uint64_t value)
{
	uint32_t mask = ((1U << count) - 1) << position;
	return (word & ~mask) | (value << position & mask);
}

// The 21-bit operand of adr and adrp, which is stored in two parts.
static inline uint32_t address_operand(uint32_t word)
{
	return bits_of(word, 5, 19) << 2 | bits_of(word, 29, 2);
}

static inline uint32_t with_address_operand(uint32_t word, uint64_t value)
{
	return with_bits(with_bits(word, 29, 2, value), 5, 19, value >> 2);
}

// `field` is an instruction: b or bl; adrp, for whole pages; or movz or movk, which takes its own 16 bits
// of the distance.
static inline void distance_add(uint8_t *field, int64_t distance)
{
	uint32_t word;
	__builtin_memcpy(&word, field, sizeof(word));
	if ((word & 0x7c000000) == 0x14000000)
		word = with_bits(word, 0, 26, word + (distance >> 2));
	else if ((word & 0x9f000000) == 0x90000000)
		word = with_address_operand(word, address_operand(word) + (distance >> ADRP_PAGE_BITS));
	else
		word = with_bits(word, 5, 16, distance >> 16 * bits_of(word, 21, 2));
	__builtin_memcpy(field, &word, sizeof(word));
}

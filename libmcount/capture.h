// Copies arguments and return values into a payload.
#pragma once

#include <stddef.h>

#include "abi/capture.h"
#include "runtime/registers.h"

static inline uint8_t *capture_saved_word(const uint64_t *saved, const struct capture_step *step,
					  uint8_t *out)
{
	uint64_t word = saved[step->pieces[0].index] & UINT64_MAX >> (64 - 8 * step->size);
	__builtin_memcpy(out, &word, sizeof(word));
	return out + (step->size > sizeof(uint32_t) ? sizeof(uint64_t) : sizeof(uint32_t));
}

// Steps of any kind. Gives the end of what it wrote.
uint8_t *capture_steps(const struct capture_step *step, const struct capture_step *end, const uint64_t *saved,
		       uint8_t *out);

// `out` has room for CAPTURE_MAX_PAYLOAD bytes, at any alignment. Returns the size, a multiple of 4.
static inline size_t capture_values(const struct capture_step *steps, uint32_t count,
				    const struct hook_registers *registers, uint8_t *out)
{
	const uint64_t *saved = (const uint64_t *)registers;
	uint8_t *next = out;
	for (const struct capture_step *step = steps, *end = steps + count; step < end; step++) {
		if (__builtin_expect(step->kind != CAPTURE_SAVED_WORD, false))
			return capture_steps(step, end, saved, next) - out;
		next = capture_saved_word(saved, step, next);
	}
	return next - out;
}

// Copies as many of the bytes as can be read.
void capture_memory(void *to, uintptr_t from, size_t size);
// Copies a string of at most `precision` bytes, or describes a bad pointer. Gives the length, which "..."
// keeps within `room`. That is at least CAPTURE_MIN_ROOM, and one byte more may be overwritten.
// `is_mapped` vouches for the first byte.
size_t capture_text(uint8_t *to, uintptr_t address, bool is_mapped, size_t precision, size_t room);

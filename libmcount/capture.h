// Copies arguments and return values into a payload.
#pragma once

#include <stddef.h>

#include "abi/capture.h"
#include "runtime/registers.h"

// `out` has room for CAPTURE_MAX_PAYLOAD bytes, at any alignment. Returns the size, a multiple of 4.
size_t capture_values(const struct capture_step *steps, uint32_t count,
		      const struct hook_registers *registers, uint8_t *out);

// Copies as many of the bytes as can be read.
void capture_memory(void *to, uintptr_t from, size_t size);
// Copies a string of at most `precision` bytes, or describes a bad pointer. Gives the length, which "..."
// keeps within `room`. That is at least CAPTURE_MIN_ROOM, and one byte more may be overwritten.
// `is_mapped` vouches for the first byte.
size_t capture_text(uint8_t *to, uintptr_t address, bool is_mapped, size_t precision, size_t room);

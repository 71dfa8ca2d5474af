// What the trampolines save before they call a general hook, lowest address first.
#pragma once

#include <stdint.h>

// A fast hook calls nothing. libmcount is compiled to leave x9 to x15 and x18 alone (see flags.mk), and the
// trampolines save the rest.
#define FAST_HOOK

// The other registers are not here: they are still live, or saved further down.
struct hook_registers {
	uint64_t x[9];
	uint64_t body, frame_pointer;
	// This is the program's own stack, so the words after it are the arguments passed there.
	uint64_t return_address;
};

// Integer argument `number`, from 1.
static inline uint64_t integer_argument(const struct hook_registers *registers, unsigned number)
{
	return registers->x[number - 1];
}

// This processor's instructions for arch/common/runtime/float_registers.h.
#pragma once

#include <stdint.h>

#define VECTOR_COUNT 16
// clang-format off
#define FOR_EACH_VECTOR(X) \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
// clang-format on
#define STORE_VECTOR(n, to) __asm__ volatile("movups %%xmm" #n ", %0" : "=m"(to))

// Stores nothing if the stack is empty. Saving and restoring the whole unit raises no exception and leaves
// the status word as it was, which no instruction that reads one register does.
static inline void store_x87_top(uint8_t *to)
{
	enum {
		TAG_EMPTY = 3,
		REGISTER_SIZE = 10
	};
	struct {
		uint32_t control, status, tags, last_instruction[4];
		uint8_t stack[8][REGISTER_SIZE];
	} unit;
	__asm__ volatile("fnsave %0; frstor %0" : "=m"(unit));

	unsigned top = unit.status >> 11 & 7;
	if ((unit.tags >> 2 * top & 3) != TAG_EMPTY)
		__builtin_memcpy(to, unit.stack[0], REGISTER_SIZE);
}

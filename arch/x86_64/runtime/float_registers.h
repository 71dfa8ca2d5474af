// Reads the floating registers, which the trampolines do not save because libmcount never touches them.
#pragma once

#include <stdint.h>

#define FLOAT_REGISTER_SIZE 16

struct float_register {
	uint8_t bytes[FLOAT_REGISTER_SIZE];
};

static inline void read_vector_register(unsigned number, struct float_register *to)
{
#define STORE(n)                                                        \
	case n:                                                         \
		__asm__ volatile("movups %%xmm" #n ", %0" : "=m"(*to)); \
		break;
	switch (number) {
		STORE(0)
		STORE(1)
		STORE(2)
		STORE(3)
		STORE(4)
		STORE(5)
		STORE(6)
		STORE(7)
		STORE(8)
		STORE(9)
		STORE(10)
		STORE(11)
		STORE(12)
		STORE(13)
		STORE(14)
	default:
		STORE(15)
	}
#undef STORE
}

// Zero if the x87 stack is empty. Saving and restoring the whole unit raises no exception and leaves
// the status word as it was, which no instruction that reads one register does.
static inline void read_x87_top(struct float_register *to)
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
	*to = (struct float_register){ 0 };
	if ((unit.tags >> 2 * top & 3) != TAG_EMPTY)
		__builtin_memcpy(to->bytes, unit.stack[0], REGISTER_SIZE);
}

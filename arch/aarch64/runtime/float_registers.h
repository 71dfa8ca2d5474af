// Reads the floating registers, which the trampolines do not save because libmcount never touches them.
#pragma once

#include <stdint.h>

#define FLOAT_REGISTER_SIZE 16

struct float_register {
	uint8_t bytes[FLOAT_REGISTER_SIZE];
};

static inline void read_vector_register(unsigned number, struct float_register *to)
{
#define STORE(n)                                                                     \
	case n:                                                                      \
		__asm__ volatile(".arch_extension fp\nstr q" #n ", %0" : "=Q"(*to)); \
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
		STORE(15)
		STORE(16)
		STORE(17)
		STORE(18)
		STORE(19)
		STORE(20)
		STORE(21)
		STORE(22)
		STORE(23)
		STORE(24)
		STORE(25)
		STORE(26)
		STORE(27)
		STORE(28)
		STORE(29)
		STORE(30)
	default:
		STORE(31)
	}
#undef STORE
}

// There is no such unit, and no plan names it.
static inline void read_x87_top(struct float_register *to)
{
	*to = (struct float_register){ 0 };
}

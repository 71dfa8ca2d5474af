// Reads the floating registers, which the trampolines do not save because libmcount never touches them.
#pragma once

#include <stdint.h>

#include "runtime/float_code.h"

#define FLOAT_REGISTER_SIZE 16

struct float_register {
	uint8_t bytes[FLOAT_REGISTER_SIZE];
};

// An instruction names its register, so there is a case for each.
static inline void read_vector_register(unsigned number, struct float_register *to)
{
#define CASE(n)                       \
	case n:                       \
		STORE_VECTOR(n, *to); \
		break;
	switch (number % VECTOR_COUNT) {
		FOR_EACH_VECTOR(CASE)
	}
#undef CASE
}

// Zero if the x87 stack is empty.
static inline void read_x87_top(struct float_register *to)
{
	*to = (struct float_register){ 0 };
	store_x87_top(to->bytes);
}

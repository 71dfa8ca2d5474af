// This processor's instructions for arch/common/runtime/float_registers.h.
#pragma once

#include <stdint.h>

#define VECTOR_COUNT 32
// clang-format off
#define FOR_EACH_VECTOR(X) \
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) \
	X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31)
// clang-format on
#define STORE_VECTOR(n, to) __asm__ volatile(".arch_extension fp\nstr q" #n ", %0" : "=Q"(to))

// There is no such unit, and no plan names it.
static inline void store_x87_top(uint8_t *to)
{
	(void)to;
}

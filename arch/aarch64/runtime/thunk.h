// The layout of return thunks, for both C and assembly.
#pragma once

#define THUNK_SIZE 16
#define THUNK_COUNT (1 << 19)
// A thunk's return address is stored this far after it.
#define THUNK_POOL_BITS 23
#define THUNK_POOL_SIZE (THUNK_COUNT * THUNK_SIZE)
// Every function id has fewer bits, and every thunk's address has more.
#define THUNK_LOWEST_ADDRESS_BITS 24
// Whether a real frame too may have a CFA that is 8 past a multiple of 16.
#define FRAMES_MAY_BE_UNALIGNED 0
#define THUNK_CALL_SIZE 4

#ifndef __ASSEMBLER__
#include <stdint.h>

_Static_assert(THUNK_POOL_SIZE == 1 << THUNK_POOL_BITS, "the trampolines shift by this");

void leave_trampoline(void);

// x30 points into the thunk all the way through it, which is how unwinders find its return address.
static inline void thunk_encode(uint8_t *thunk)
{
	uint32_t distance = ((uintptr_t)leave_trampoline - (uintptr_t)(thunk + 8)) / 4;
	const uint32_t code[] = {
		0xd63f0220,                          // blr x17
		0x1000001e,                          // adr x30, . (a context switch may return otherwise)
		0x14000000 | (distance & 0x3ffffff), // b leave_trampoline
		0,                                   // udf
	};
	__builtin_memcpy(thunk, code, THUNK_SIZE);
}
#endif

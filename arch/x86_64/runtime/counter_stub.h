// A stub that can be throttled starts with a short jump to its hook. After that comes code that only adds
// 1 to a counter in the thread's ring, and the function's body.
#pragma once

#include <stdint.h>

#define COUNTER_STUB_DISPLACEMENT 23

// Nothing runs the counting code until the jump has gone, and that takes one aligned store.
static inline void counter_stub_enable(uint8_t *stub, uint32_t offset_in_ring)
{
	const uint16_t two_byte_nop = 0x9066;
	__builtin_memcpy(stub + COUNTER_STUB_DISPLACEMENT, &offset_in_ring, sizeof(offset_in_ring));
	__atomic_store_n((uint16_t *)stub, two_byte_nop, __ATOMIC_SEQ_CST);
}

// One instruction, so that a signal handler cannot come between.
static inline void counter_add(uint64_t *counter)
{
	__asm__("incq %0" : "+m"(*counter));
}

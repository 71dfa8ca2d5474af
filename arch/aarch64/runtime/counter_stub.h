// A stub that can be throttled starts with a branch to its hook. After that comes code that only adds 1 to a
// counter in the thread's ring and goes to the function's body, and then a word that says which counter.
#pragma once

#include <stdint.h>

#include "runtime/cpu.h"

#define COUNTER_STUB_OFFSET_AT 68

// Changing a branch to a nop is one of the few changes that are allowed while another core runs the code.
static inline void counter_stub_enable(uint8_t *stub, uint32_t offset_in_ring)
{
	const uint32_t nop = 0xd503201f;
	uint32_t *words = (uint32_t *)stub;
	words[COUNTER_STUB_OFFSET_AT / sizeof(*words)] = offset_in_ring;
	__asm__ volatile("dsb ish" ::: "memory");
	__atomic_store_n(words, nop, __ATOMIC_RELAXED);
	code_written(words, sizeof(*words));
}

// Atomic, so that a signal handler cannot come between.
static inline void counter_add(uint64_t *counter)
{
	__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

// The time, as it goes into an event word.
#pragma once

#include "libmcount/recorder.h"
#include "runtime/commit_code.h"

void clock_start(uintptr_t vdso);
uint64_t clock_kernel_stamp(void);

// Not for CLOCK_SOURCE_KERNEL: the fast hooks are off with that.
static inline uint64_t clock_fast_stamp(const uint64_t *coarse)
{
	return unlikely(coarse) ? event_word(__atomic_load_n(coarse, __ATOMIC_RELAXED), 0) : counter_stamp();
}

static inline uint64_t clock_stamp(void)
{
	return likely(recorder.session->settings.clock_source != CLOCK_SOURCE_KERNEL)
		       ? clock_fast_stamp(recorder.coarse_time)
		       : clock_kernel_stamp();
}

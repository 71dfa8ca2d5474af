// System calls without libc: no errno, no cancellation point, nothing that a program can replace.
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "runtime/cpu.h"

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define EXPORTED __attribute__((visibility("default")))
#define INTERNAL __attribute__((visibility("hidden")))

// A call's slot is the word below its caller's stack pointer, which is where x86-64 has the return address.
// This gives the slot of the running function.
#define CALLER_RETURN_SLOT() ((uintptr_t)__builtin_dwarf_cfa() - sizeof(uintptr_t))

// system_call(SYS_name, arguments...) gives the result, or a negative errno.
#define system_call(...) SYSTEM_CALL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define SYSTEM_CALL_PADDED(number, a, b, c, d, e, f, ...) \
	raw_system_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

static inline bool system_call_failed(long result)
{
	return (unsigned long)result > -4096UL;
}

static inline uintptr_t page_round_up(uintptr_t size)
{
	return (size + PAGE_BYTES - 1) & ~(PAGE_BYTES - 1);
}

static inline uint64_t signals_block(void)
{
	uint64_t all = ~0ULL, before = 0;
	system_call(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof(all));
	return before;
}

static inline void signals_restore(const uint64_t *mask)
{
	system_call(SYS_rt_sigprocmask, SIG_SETMASK, mask, NULL, sizeof(*mask));
}

// No signal handler runs on this thread until the end of the scope.
#define BLOCK_SIGNALS_IN_SCOPE() \
	__attribute__((cleanup(signals_restore), unused)) const uint64_t signal_mask = signals_block()

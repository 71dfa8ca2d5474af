// This processor's clock, and its instructions for arch/common/runtime/commit.h.
#pragma once

#include <stdint.h>

#include "abi/ring.h"

// The virtual counter, in its place in an event word.
static inline uint64_t counter_stamp(void)
{
	uint64_t ticks;
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks << EVENT_CODE_BITS;
}

// The word before the place to start over must be glibc's RSEQ_SIG, a brk instruction.
#define COMMIT_START               \
	"b 4f\n"                   \
	".inst 0xd428bc00\n"       \
	"4: adrp x16, 3b\n"        \
	"add x16, x16, :lo12:3b\n" \
	"str x16, [%[sequence]]\n" \
	"1: ldr x16, [%[ring]]\n"  \
	"cmp x16, %[before]\n"     \
	"b.ne %l[interrupted]\n"
// A release, for the recorder's sake.
#define COMMIT_LAST_STORE "stlr %[after], [%[ring]]\n"
#define COMMIT_SCRATCH "x16"

#define STORE_EVENT "str %[event], [%[word]]\n"
#define STORE_FRAME                             \
	"stp %[first], %[second], [%[frame]]\n" \
	"str %[third], [%[frame], 16]\n"
#define STORE_ZERO "str xzr, %[cleared]\n"
#define ZERO_CONSTRAINT "Q"

#define COPY_WORDS(name)                               \
	"mov w17, %w[" name "_count]\n"                \
	"b 6f\n"                                       \
	"5: ldr x16, [%[" name "_from], x17, lsl 3]\n" \
	"str x16, [%[" name "_to], x17, lsl 3]\n"      \
	"6: subs w17, w17, 1\n"                        \
	"b.pl 5b\n"
#define COPY_SCRATCH "x17"
#define COUNT_CONSTRAINT "r"

// This processor's clock, and its instructions for arch/common/runtime/commit.h.
#pragma once

#include <stdint.h>

#include "abi/ring.h"

// The cycle counter, in its place in an event word.
static inline uint64_t counter_stamp(void)
{
	uint64_t low, high;
	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
	return high << (32 + EVENT_CODE_BITS) | low << EVENT_CODE_BITS;
}

// The four bytes before the place to start over must be glibc's RSEQ_SIG; they are the operand of a no-op.
#define COMMIT_START                    \
	"nopl 0x53053053(%%rip)\n"      \
	"4: lea 3b(%%rip), %%rax\n"     \
	"mov %%rax, (%[sequence])\n"    \
	"1: cmp %[before], (%[ring])\n" \
	"jne %l[interrupted]\n"
#define COMMIT_LAST_STORE "mov %[after], (%[ring])\n"
#define COMMIT_SCRATCH "rax"

#define STORE_EVENT "mov %[event], (%[word])\n"
#define STORE_FRAME                    \
	"mov %[first], (%[frame])\n"   \
	"mov %[second], 8(%[frame])\n" \
	"mov %[third], 16(%[frame])\n"
#define STORE_ZERO "movq $0, %[cleared]\n"
#define ZERO_CONSTRAINT "m"

#define COPY_WORDS(name)                               \
	"mov %[" name "_count], %%ecx\n"               \
	"jmp 6f\n"                                     \
	"5: mov (%[" name "_from], %%rcx, 8), %%rax\n" \
	"mov %%rax, (%[" name "_to], %%rcx, 8)\n"      \
	"6: sub $1, %%ecx\n"                           \
	"jns 5b\n"
#define COPY_SCRATCH "rcx"
#define COUNT_CONSTRAINT "g"

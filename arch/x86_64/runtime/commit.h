// The clock, and the one indivisible step by which a hook changes anything.
//
// A commit is a restartable sequence (rseq(2)): if a signal or the scheduler interrupts it before its
// last store, the kernel starts it over, and it fails if the state has moved on. So a handler never
// finds a hook half done, and a hook never overwrites what a handler recorded.
#pragma once

#include <stdbool.h>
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
#define COMMIT(stores)                                             \
	".pushsection .data.rel.ro, \"aw\"\n"                      \
	".balign 32\n"                                             \
	"3: .long 0, 0\n"                                          \
	".quad 1f, 2f - 1f, 4f\n"                                  \
	".popsection\n"                                            \
	"nopl 0x53053053(%%rip)\n"                                 \
	"4: lea 3b(%%rip), %%rax\n"                                \
	"mov %%rax, (%[sequence])\n"                               \
	"1: cmp %[before], (%[ring])\n"                            \
	"jne %l[interrupted]\n" stores "mov %[after], (%[ring])\n" \
	"2:\n"

#define COMMIT_OPERANDS(sequence, ring, before, after) \
	[sequence] "r"(sequence), [ring] "r"(ring), [before] "r"(before), [after] "r"(after)

#define COPY_WORDS(name)                               \
	"mov %[" name "_count], %%ecx\n"               \
	"jmp 6f\n"                                     \
	"5: mov (%[" name "_from], %%rcx, 8), %%rax\n" \
	"mov %%rax, (%[" name "_to], %%rcx, 8)\n"      \
	"6: sub $1, %%ecx\n"                           \
	"jns 5b\n"

// Each commit fails, changing nothing, unless the ring's state is still `before`. `sequence` points
// at the thread's rseq_cs field.

// Stores an event word and the first three words of a frame.
static inline bool commit_push(uint64_t *sequence, struct ring *ring, uint64_t before, uint64_t after,
			       uint64_t *word, uint64_t event, void *frame, uint64_t first, uint64_t second,
			       uint64_t third)
{
	__asm__ goto(COMMIT("mov %[event], (%[word])\n"
			    "mov %[first], (%[frame])\n"
			    "mov %[second], 8(%[frame])\n"
			    "mov %[third], 16(%[frame])\n")
		     :
		     : COMMIT_OPERANDS(sequence, ring, before, after), [word] "r"(word), [event] "r"(event),
		       [frame] "r"(frame), [first] "r"(first), [second] "r"(second), [third] "r"(third)
		     : "rax", "memory", "cc"
		     : interrupted);
	return true;
interrupted:
	return false;
}

// Stores an event word and clears `*cleared`.
static inline bool commit_pop(uint64_t *sequence, struct ring *ring, uint64_t before, uint64_t after,
			      uint64_t *word, uint64_t event, uint64_t *cleared)
{
	__asm__ goto(COMMIT("mov %[event], (%[word])\n"
			    "movq $0, %[cleared]\n")
		     :
		     : COMMIT_OPERANDS(sequence, ring, before, after), [word] "r"(word), [event] "r"(event),
		       [cleared] "m"(*cleared)
		     : "rax", "memory", "cc"
		     : interrupted);
	return true;
interrupted:
	return false;
}

// Makes two copies and clears `*cleared`.
static inline bool commit_copies(uint64_t *sequence, struct ring *ring, uint64_t before, uint64_t after,
				 struct word_copy events, struct word_copy frame, uint64_t *cleared)
{
	__asm__ goto(
		COMMIT(COPY_WORDS("events") COPY_WORDS("frame") "movq $0, %[cleared]\n")
		:
		: COMMIT_OPERANDS(sequence, ring, before, after), [events_to] "r"(events.to),
		  [events_from] "r"(events.from), [events_count] "g"(events.count), [frame_to] "r"(frame.to),
		  [frame_from] "r"(frame.from), [frame_count] "g"(frame.count), [cleared] "m"(*cleared)
		: "rax", "rcx", "memory", "cc"
		: interrupted);
	return true;
interrupted:
	return false;
}

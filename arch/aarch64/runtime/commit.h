// The clock, and the one indivisible step by which a hook changes anything: a restartable sequence, as
// arch/x86_64/runtime/commit.h describes. Its last store is a release, for the recorder's sake.
#pragma once

#include <stdbool.h>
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
#define COMMIT(stores)                                               \
	".pushsection .data.rel.ro, \"aw\"\n"                        \
	".balign 32\n"                                               \
	"3: .long 0, 0\n"                                            \
	".quad 1f, 2f - 1f, 4f\n"                                    \
	".popsection\n"                                              \
	"b 4f\n"                                                     \
	".inst 0xd428bc00\n"                                         \
	"4: adrp x16, 3b\n"                                          \
	"add x16, x16, :lo12:3b\n"                                   \
	"str x16, [%[sequence]]\n"                                   \
	"1: ldr x16, [%[ring]]\n"                                    \
	"cmp x16, %[before]\n"                                       \
	"b.ne %l[interrupted]\n" stores "stlr %[after], [%[ring]]\n" \
	"2:\n"

#define COMMIT_OPERANDS(sequence, ring, before, after) \
	[sequence] "r"(sequence), [ring] "r"(ring), [before] "r"(before), [after] "r"(after)

#define COPY_WORDS(name)                               \
	"mov w17, %w[" name "_count]\n"                \
	"b 6f\n"                                       \
	"5: ldr x16, [%[" name "_from], x17, lsl 3]\n" \
	"str x16, [%[" name "_to], x17, lsl 3]\n"      \
	"6: subs w17, w17, 1\n"                        \
	"b.pl 5b\n"

// Each commit fails, changing nothing, unless the ring's state is still `before`. `sequence` points
// at the thread's rseq_cs field.

// Stores an event word and the first three words of a frame.
static inline bool commit_push(uint64_t *sequence, struct ring *ring, uint64_t before, uint64_t after,
			       uint64_t *word, uint64_t event, void *frame, uint64_t first, uint64_t second,
			       uint64_t third)
{
	__asm__ goto(COMMIT("str %[event], [%[word]]\n"
			    "stp %[first], %[second], [%[frame]]\n"
			    "str %[third], [%[frame], 16]\n")
		     :
		     : COMMIT_OPERANDS(sequence, ring, before, after), [word] "r"(word), [event] "r"(event),
		       [frame] "r"(frame), [first] "r"(first), [second] "r"(second), [third] "r"(third)
		     : "x16", "memory", "cc"
		     : interrupted);
	return true;
interrupted:
	return false;
}

// Stores an event word and clears `*cleared`.
static inline bool commit_pop(uint64_t *sequence, struct ring *ring, uint64_t before, uint64_t after,
			      uint64_t *word, uint64_t event, uint64_t *cleared)
{
	__asm__ goto(COMMIT("str %[event], [%[word]]\n"
			    "str xzr, %[cleared]\n")
		     :
		     : COMMIT_OPERANDS(sequence, ring, before, after), [word] "r"(word), [event] "r"(event),
		       [cleared] "Q"(*cleared)
		     : "x16", "memory", "cc"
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
		COMMIT(COPY_WORDS("events") COPY_WORDS("frame") "str xzr, %[cleared]\n")
		:
		: COMMIT_OPERANDS(sequence, ring, before, after), [events_to] "r"(events.to),
		  [events_from] "r"(events.from), [events_count] "r"(events.count), [frame_to] "r"(frame.to),
		  [frame_from] "r"(frame.from), [frame_count] "r"(frame.count), [cleared] "Q"(*cleared)
		: "x16", "x17", "memory", "cc"
		: interrupted);
	return true;
interrupted:
	return false;
}

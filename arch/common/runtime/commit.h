// The one indivisible step by which a hook changes anything.
//
// A commit is a restartable sequence (rseq(2)): if a signal or the scheduler interrupts it before its
// last store, the kernel starts it over, and it fails if the state has moved on. So a handler never
// finds a hook half done, and a hook never overwrites what a handler recorded.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "abi/ring.h"
#include "runtime/commit_code.h"

// A struct rseq_cs at label 3: the sequence runs from label 1 to label 2, and starts over at label 4.
#define COMMIT(stores)                        \
	".pushsection .data.rel.ro, \"aw\"\n" \
	".balign 32\n"                        \
	"3: .long 0, 0\n"                     \
	".quad 1f, 2f - 1f, 4f\n"             \
	".popsection\n" COMMIT_START stores COMMIT_LAST_STORE "2:\n"

#define COMMIT_OPERANDS(sequence, ring, before, after) \
	[sequence] "r"(sequence), [ring] "r"(ring), [before] "r"(before), [after] "r"(after)

// Each commit fails, changing nothing, unless the ring's state is still `before`. `sequence` points
// at the thread's rseq_cs field.

// Stores an event word and the first three words of a frame.
static inline bool commit_push(uint64_t *sequence, struct ring *ring, uint64_t before, uint64_t after,
			       uint64_t *word, uint64_t event, void *frame, uint64_t first, uint64_t second,
			       uint64_t third)
{
	__asm__ goto(COMMIT(STORE_EVENT STORE_FRAME)
		     :
		     : COMMIT_OPERANDS(sequence, ring, before, after), [word] "r"(word), [event] "r"(event),
		       [frame] "r"(frame), [first] "r"(first), [second] "r"(second), [third] "r"(third)
		     : COMMIT_SCRATCH, "memory", "cc"
		     : interrupted);
	return true;
interrupted:
	return false;
}

// Stores an event word and clears `*cleared`.
static inline bool commit_pop(uint64_t *sequence, struct ring *ring, uint64_t before, uint64_t after,
			      uint64_t *word, uint64_t event, uint64_t *cleared)
{
	__asm__ goto(COMMIT(STORE_EVENT STORE_ZERO)
		     :
		     : COMMIT_OPERANDS(sequence, ring, before, after), [word] "r"(word), [event] "r"(event),
		       [cleared] ZERO_CONSTRAINT(*cleared)
		     : COMMIT_SCRATCH, "memory", "cc"
		     : interrupted);
	return true;
interrupted:
	return false;
}

// Makes two copies and clears `*cleared`.
static inline bool commit_copies(uint64_t *sequence, struct ring *ring, uint64_t before, uint64_t after,
				 struct word_copy events, struct word_copy frame, uint64_t *cleared)
{
	__asm__ goto(COMMIT(COPY_WORDS("events") COPY_WORDS("frame") STORE_ZERO)
		     :
		     : COMMIT_OPERANDS(sequence, ring, before, after), [events_to] "r"(events.to),
		       [events_from] "r"(events.from), [events_count] COUNT_CONSTRAINT(events.count),
		       [frame_to] "r"(frame.to), [frame_from] "r"(frame.from),
		       [frame_count] COUNT_CONSTRAINT(frame.count), [cleared] ZERO_CONSTRAINT(*cleared)
		     : COMMIT_SCRATCH, COPY_SCRATCH, "memory", "cc"
		     : interrupted);
	return true;
interrupted:
	return false;
}

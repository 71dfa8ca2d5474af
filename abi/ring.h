// A thread's event buffer: 64-bit words in shared memory, with one writer and one reader.
//
// An event is one word: the low 40 bits of the clock above a 24-bit code (abi/ops.h). An op with a
// payload goes on with a word for its size in bytes, then the bytes, padded to whole words. Records
// never wrap: the writer notes where it stopped in `end`, and starts again from 0.
#pragma once

#include <stdint.h>

#include "abi/ops.h"

#define EVENT_CODE_BITS 24
#define EVENT_CODE_MASK ((1U << EVENT_CODE_BITS) - 1)

// Below `limit` there is room for this many words, so a hook makes one test whatever it writes.
#define RING_RECORD_WORDS 160
#define RING_MIN_WORDS (1U << 12)
#define RING_MAX_WORDS (1U << 21)

// One store publishes an event and moves the return stack, so a signal handler or a crash sees both
// or neither. The state word holds the write position above the top frame's 48-bit address.
#define STATE_HEAD_SHIFT 43
#define STATE_FRAME_SHIFT 5

// As a limit: the thread is to look at its settings again before its next event.
#define RING_ATTENTION (-1)

// For functions that are only counted.
#define MAX_COUNTERS 4096

struct ring {
	uint64_t state;
	int32_t limit; // the fast hooks write below it
	uint32_t end;
	uint32_t slot;              // its index in session.rings
	_Alignas(64) uint32_t tail; // the recorder's position; a futex
	uint32_t is_waiting;        // the thread sleeps on `tail`
	_Alignas(64) uint64_t counters[MAX_COUNTERS];
	uint64_t words[];
};

// Part of a commit.
struct word_copy {
	void *to;
	const void *from;
	uint32_t count;
};

static inline uint32_t state_head(uint64_t state)
{
	return state >> STATE_HEAD_SHIFT;
}

static inline uint64_t event_word(uint64_t ticks, uint32_t code)
{
	return ticks << EVENT_CODE_BITS | code;
}

static inline uint64_t payload_words(uint64_t bytes)
{
	return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

// Ops that only a ring carries. Also, a ring's OP_WAIT holds the event word of when the wait began, and
// the recorder works out frame counts and start times for itself.
enum ring_op {
	RING_READING = OP_FIRST_ENTER - 5, // ring_reading
	RING_TASK,                         // ring_task: the events that follow are a new task's
	RING_TASK_RETURN,                  // empty: the vfork child has given the ring back
	RING_TASK_NAME,                    // char[TASK_NAME_SIZE]
	RING_FRAMES,                       // uint32_t function ids, for the next OP_RESUME or OP_RESTACK
};

enum task_origin {
	ORIGIN_THREAD,
	ORIGIN_FORK,
	ORIGIN_VFORK,
};

#define TASK_NAME_SIZE 16

struct ring_task {
	uint32_t session;
	uint32_t tid;
	uint32_t pid;
	uint32_t parent_tid;
	uint32_t origin;
	char name[TASK_NAME_SIZE];
};

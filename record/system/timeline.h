// Gathers the kernel's events by thread, and stores them as BLOCK_SYSTEM. A thread's events must come in
// time order. One thread at a time may call these.
#pragma once

#include "record/store.h"
#include "record/system/batch.h"

enum {
	LEVEL_SYSCALL,
	LEVEL_FIRST_FUNCTION,
};

// Added to a function id.
enum call_flag {
	CALL_EXCLUDED = 1 << 29,     // -N: left out, with its callees
	CALL_NEEDS_CALLER = 1 << 30, // no -F names it: left out, unless a call around it is kept
};

struct timeline;

// Calls and sleeps shorter than `threshold` are left out.
struct timeline *timeline_create(struct store *store, uint64_t threshold);
// Stores what is left.
void timeline_destroy(struct timeline *timeline);

void timeline_notice(struct timeline *timeline, struct moment moment, uint32_t notice, const void *fields,
		     uint16_t size);
void timeline_switch_out(struct timeline *timeline, struct moment moment, bool is_preempted);
void timeline_switch_in(struct timeline *timeline, struct moment moment);
// Each first ends the thread's open calls at `level` and deeper, so a missing exit does no harm.
void timeline_enter(struct timeline *timeline, struct moment moment, unsigned level, uint32_t function,
		    const void *arguments, uint16_t size);
void timeline_leave(struct timeline *timeline, struct moment moment, unsigned level, const void *result,
		    uint16_t size);
// While muted, the thread's calls and tracepoints are the tracer's doing, and are left out.
void timeline_mute(struct timeline *timeline, struct moment moment, bool is_muted);
void timeline_end_thread(struct timeline *timeline, uint32_t tid);

// Stores what the thread has done so far.
void timeline_flush(struct timeline *timeline, uint32_t tid);

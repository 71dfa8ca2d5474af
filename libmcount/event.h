// Writes events that are a point in time. The invariants in general.c hold here too.
#pragma once

#include "abi/capture.h"
#include "libmcount/stack.h"

// A ring's record, for the caller to fill in `id` and `fields`.
struct event_buffer {
	uint64_t stamp;
	uint64_t size;
	uint32_t id;
	uint8_t fields[CAPTURE_MAX_PAYLOAD + 3 * sizeof(uint32_t)]; // the last few are scratch space
};
_Static_assert(sizeof(struct event_buffer) <= RING_RECORD_WORDS * sizeof(uint64_t), "an event is one record");

// For an event that comes from the program, where a call would have this slot: closes the frames that are
// over, and says whether the filters let it through.
static inline bool event_is_wanted(uintptr_t slot)
{
	if (unlikely(!recorder_is_active()))
		return false;
	GUARD_COMMITS_IN_SCOPE();
	struct cursor cursor;
	if (likely(stack_visit(&cursor, &(struct visit){ .bound = slot })))
		return cursor.top->filter.depth_left && !local.thread->is_paused;
	recorder_count_loss(LOSS_EVENT);
	return false;
}

// Writes it inside the thread's top frame, with `size` bytes of fields, unless tracing is off.
void event_write(struct event_buffer *event, uint32_t size);

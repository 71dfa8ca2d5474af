// Writes events that are a point in time. The invariants in general.c hold here too.
#pragma once

#include "abi/capture.h"
#include "libmcount/thread.h"

// A ring's record, for the caller to fill in `id` and `fields`.
struct event_buffer {
	uint64_t stamp;
	uint64_t size;
	uint32_t id;
	uint8_t fields[CAPTURE_MAX_PAYLOAD + sizeof(uint32_t)];
};
_Static_assert(sizeof(struct event_buffer) <= RING_RECORD_WORDS * sizeof(uint64_t), "an event is one record");

// Writes it inside the thread's top frame, with `size` bytes of fields, unless tracing is off.
void event_write(struct event_buffer *event, uint32_t size);

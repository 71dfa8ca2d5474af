// Getting a ring, finding room in it, and writing to it while signals are blocked.
#pragma once

#include "libmcount/thread.h"

// NULL if there is no slot or no memory.
struct ring *ring_claim(void);
// Makes room for a record, waiting for the recorder if need be, and sets thread->limit.
void ring_make_room(void);

// These change the state word directly, so they need signals blocked.
void ring_put(uint32_t op, const void *payload, uint32_t size);
void ring_set_top(struct frame *top);

static inline struct frame *ring_top(void)
{
	return state_top((*local.stubs.ring)->state);
}

// The return stack of one machine stack: a thread's own, a coroutine's or a signal handler's. A fiber
// that its thread has left waits in a table that all threads share, since any of them may resume it.
// All but the inline functions need signals blocked.
#pragma once

#include "libmcount/thread.h"

struct fiber {
	struct frame *frames; // frames[0] is no call: it holds the top of the stack and the root filter state
	struct frame *top;    // while it is suspended
	uint32_t capacity;
	uint32_t id;
	uint32_t last_tid; // the thread whose ring has seen its frames, or 0
	bool is_listed;
	bool is_running;
	uintptr_t key;             // its place in the table: its top slot when it was last suspended
	uintptr_t floor;           // the lowest address that is known to be on this stack
	const struct thread *home; // set if it is this thread's own stack
	uintptr_t python_frame;    // see python/greenlets.h; 0 if it is not known
};

// As a frame holds it.
static inline uint64_t filter_word_of(struct filter_state state)
{
	if (filter_is_closed(&recorder.session->filter, state))
		state.depth_left = 0;
	return (struct frame){ .filter = state }.filter_word;
}

extern INTERNAL size_t waiting_fibers;

static inline bool fibers_are_waiting(void)
{
	return __atomic_load_n(&waiting_fibers, __ATOMIC_RELAXED);
}

// These need the lock as well.
struct fiber *fiber_create(void);
void fiber_destroy(struct fiber *fiber);
void fibers_forget_suspended(void);
// The suspended fibers whose tops are nearest to an address. Gives their number.
#define FIBER_NEIGHBOURS 4
unsigned fiber_neighbours(uintptr_t address, struct fiber **ret);
// Leaves the running fiber for a suspended or new one.
void fiber_switch(struct fiber *next);
// The same for coroutines that take turns on one machine stack, which no address tells apart. So the caller
// keeps them: it gets the one that was left, unless that was empty. `next` is NULL for a new one.
struct fiber *fiber_exchange(struct fiber *next);

// Makes `fiber` the running thread's, with this top, and tells the recorder nothing.
void fiber_install(struct fiber *fiber, struct frame *top);
// The same, emptied, on a stack that is not known yet.
void fiber_start_empty(struct fiber *fiber);
// Makes room for `count` frames in the running fiber.
bool fiber_reserve(size_t count);
// Tells the recorder which calls are open: all of them, or those that it has not seen.
void fiber_announce_frames(bool all);
// Judges the open calls again, for the sake of their callees, after the filters have changed.
void fiber_refilter(void);

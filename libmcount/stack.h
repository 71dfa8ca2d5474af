// Keeps the return stack in line with the real one. A mistake here spoils a trace, never the program.
#pragma once

#include "libmcount/thread.h"

// How far an inlined function's stack pointer may be from its host's, because of pushed arguments.
#define INLINE_SLACK 128

// What a hook knows about where the program is.
struct visit {
	uintptr_t bound;  // frames with a slot below this are over
	uintptr_t caller; // for a call, its return address. Only a call can be the first on a stack
	bool is_return;   // the outermost of the frames that are over has returned normally
};

static inline bool frame_is_explicit(const struct frame *frame)
{
	return frame->slot & 1;
}

// Whether the call that has this slot is still there, with this return address.
static inline bool slot_holds(uintptr_t slot, uintptr_t return_address)
{
	const uintptr_t *saved = saved_return_address(slot);
	return saved && plain_address(*saved) == return_address;
}

bool stack_repair(struct cursor *cursor, const struct visit *visit);

// Gives a cursor whose top frame is the innermost that is still live, after closing the frames that
// were skipped or switching to another fiber. False if the thread cannot record.
static inline bool stack_visit(struct cursor *cursor, const struct visit *visit)
{
	if (!cursor_acquire(cursor))
		return false;
	const struct frame *top = cursor->top;
	if (likely(visit->bound <= top->slot && visit->bound > local.stubs.floor &&
		   !(top->flags & FRAME_NO_THUNK)))
		return true;
	return stack_repair(cursor, visit);
}

// Pops the top frame, as `op` says. False if the cursor was stale.
bool stack_pop(const struct cursor *cursor, enum op op);
// Control is about to go on in the function that would store a return address at `slot`.
void stack_land(uintptr_t slot);
// An unwinder has passed a thunk.
void stack_unwind_thunk(uintptr_t stack_pointer);

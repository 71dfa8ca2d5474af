// Writes what read= and -W ask for, inside the top frame. Only the general hooks get here, and only for a
// function whose rule has one of RULES_THAT_SAMPLE.
#pragma once

#include "libmcount/thread.h"

// Notes the variables that the plan marks, if it marks any. `base` is the module's lowest address.
void samples_watch_variables(const struct plan *plan, uintptr_t base);

// Right after the frame was pushed, with FRAME_SAMPLED.
void samples_enter(void);
void samples_leave(const struct cursor *cursor);

// Before a frame is popped. True if it wrote samples, which leaves the cursor stale.
static inline bool samples_precede_exit(const struct cursor *cursor)
{
	if (likely(!(cursor->top->flags & FRAME_SAMPLED)))
		return false;
	samples_leave(cursor);
	return true;
}

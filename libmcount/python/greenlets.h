// Greenlets switch Python's stack with no event. Once a program has them, every event checks whether it comes
// from the frame that the last one left running. If not, the calls that were open wait for that frame's turn.
#pragma once

#include "libmcount/python/api.h"

enum python_step {
	STEP_INTO_CODE,
	STEP_OUT_OF_CODE,
	STEP_AROUND_BUILTIN,
};

// The fast hooks are off while this is set.
extern INTERNAL bool has_greenlets;

// Sets it if their module has been imported.
void greenlets_look_for(void);
// Makes the fiber of the running greenlet the thread's. The thread must have a ring.
void greenlets_follow(enum python_step step);
// Needs the lock.
void greenlets_forget(void);

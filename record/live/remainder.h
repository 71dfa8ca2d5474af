// Hides from the program that a stop has cut a blocking transfer short. See abi/remainder.h.
#pragma once

#include "record/live/tracee.h"

// Comes first after a stop, and sets the thread's `cut_transfer`. A thread that was at work on a remainder
// gets the state of its own call back.
void remainder_note_stop(const struct tracee *tracee, struct stopped_thread *thread);
// Comes last before the thread goes on. True if it is going to transfer the rest.
bool remainder_begin(const struct tracee *tracee, struct stopped_thread *thread);

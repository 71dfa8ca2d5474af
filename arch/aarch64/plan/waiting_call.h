// Finds the first argument of a system call that a stop has ended: the result takes its place.
#pragma once

#include "plan/thread_state.h"

// At a stop. False if it cannot be known.
bool waiting_call_first_argument(uint32_t tid, const struct user_regs_struct *registers, uint64_t *ret);

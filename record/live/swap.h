// Replaces the edits in a process whose threads are all stopped.
#pragma once

#include "abi/takeover.h"
#include "record/live/tracee.h"

struct swap;

// Reads what libmcount has applied and what it wants. With `restores`, no edit is wanted.
struct error *swap_create(struct tracee *tracee, uint64_t code_table, bool restores, struct swap **ret);
void swap_destroy(struct swap *swap);
DEFINE_SCOPED(swap, swap_destroy)

bool swap_is_empty(const struct swap *swap);
// False if a signal handler would return into bytes that are about to change.
bool swap_is_safe(struct swap *swap);
// Moves the threads that are in the way. Gives the number of modules that could not be changed.
unsigned swap_apply(struct swap *swap);
// Whether an address is in the stubs that were in use before.
bool swap_was_stub(const struct swap *swap, uint64_t address);

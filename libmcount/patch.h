// Applies a plan to a file that no other thread is running yet.
#pragma once

#include "abi/plan.h"

// Gives the stubs' address. With NULL, the file's code is as it was.
void *patch_apply(const struct plan *plan, uintptr_t base);

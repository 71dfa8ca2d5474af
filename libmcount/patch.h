// Applies plans. Whether another thread may run meanwhile is the caller's business.
#pragma once

#include "abi/plan.h"

// `base` is the module's lowest address. NULL if there is no room near it.
void *patch_place_stubs(const struct plan *plan, uintptr_t base);
// Changes nothing if it fails.
bool patch_write_edits(const struct plan *plan, uintptr_t base, const void *stubs);
// Switches the stubs of `functions` to counting, each in the counter of its index. Safe while they run.
void patch_start_counting(const struct plan *plan, void *stubs, const uint32_t *functions, uint32_t first,
			  uint32_t end);

// For code that must not see thunks on the stack: the `recover` trigger, and libunwind.
#pragma once

#include <stdint.h>

// Puts the real return address back in each frame above `slot`.
void recover_return_addresses(uintptr_t slot);
// Undoes that.
void recover_thunks(void);

// The `recover` trigger: for code that reads its callers' return addresses straight off the stack.
#pragma once

#include <stdint.h>

// Puts the real return address back in each frame above `slot`.
void recover_return_addresses(uintptr_t slot);
// Undoes that.
void recover_thunks(void);

// Function entry and exit. The fast hooks do the common case and pass the rest to the general ones.
#pragma once

#include "libmcount/system.h"
#include "runtime/registers.h"

// The entry hooks give the thunk to go through, or 0 to run the function as it was called. The fast one
// may give `function` back instead, to pass the call on. `slot` holds the return address.
FAST_HOOK uintptr_t hook_enter(uint32_t function, const uintptr_t *slot);
uintptr_t hook_enter_general(uint32_t function, struct hook_registers *registers);
// False passes the return on.
FAST_HOOK bool hook_leave(uintptr_t slot);
void hook_leave_general(struct hook_registers *registers);

// Gives a frame to a call that is already running, and has it return through a thunk if it may. It makes no
// event.
void hook_adopt(uint32_t function, uintptr_t slot, bool keeps_return_address);

// For -finstrument-functions. `slot` holds the hook's own return address; `caller` is the function's.
EXPORTED void __cyg_profile_func_enter(void *address, void *caller);
EXPORTED void __cyg_profile_func_exit(void *address, void *caller);
void hook_explicit_enter_general(uintptr_t address, uintptr_t slot, uintptr_t caller);
void hook_explicit_leave_general(uintptr_t address, uintptr_t slot, bool is_tail_call);

// A call in an interpreter, which has no registers and works out its own values.
struct interpreted_call {
	uint32_t function;
	uintptr_t slot;
	uintptr_t key; // kept in the frame's return_address
	const uint8_t *values;
	size_t values_size;
	bool condition_holds;
	bool is_adopted; // it is running already, and makes no event
};

// `bound` is below every native frame that is live.
void hook_interpreted_enter(const struct interpreted_call *interpreted, uintptr_t bound);

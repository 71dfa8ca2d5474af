// Return thunks: one for each return address, for ever. A thunk calls the function's body and then
// returns to that address by way of the exit hook. It has unwind information and depends on no other
// state, so exceptions, longjmp and fibers work whatever the return stack believes.
#pragma once

#include "libmcount/address_map.h"
#include "runtime/thunk.h"

extern INTERNAL uint8_t thunk_pool[];
extern INTERNAL struct address_map thunks_by_return_address;

static inline bool is_thunk_address(uintptr_t address)
{
	return address - (uintptr_t)thunk_pool < (uintptr_t)THUNK_POOL_SIZE;
}

static inline uintptr_t real_return_address(uintptr_t address)
{
	return is_thunk_address(address) ? *(uintptr_t *)((address & -THUNK_SIZE) + THUNK_POOL_SIZE)
					 : address;
}

// 0 if there is none yet.
static inline uintptr_t thunk_find(uintptr_t return_address)
{
	return address_map_get(&thunks_by_return_address, return_address);
}

// 0 if the pool is used up.
uintptr_t thunk_create(uintptr_t return_address);
// 0 if this caller must see its real return address, or the pool is used up.
uintptr_t thunk_find_or_create(uintptr_t return_address);

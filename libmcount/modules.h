// The files that the process has loaded, and the functions in them.
#pragma once

#include "abi/plan.h"
#include "abi/ring.h"
#include "abi/takeover.h"
#include "libmcount/address_map.h"

extern INTERNAL struct code_table code_table;

enum update_kind {
	UPDATE_PATCH_NEW,   // before any thread can be in the new files' code
	UPDATE_PREPARE_ALL, // the recorder will swap the code
};

// False while the loader is changing its list.
bool modules_are_settled(void);
// Gets plans, and forgets the files that are gone.
void modules_update(enum update_kind kind);
// Forgets all of them. Needs the lock.
void modules_release(void);
// Switches to counting the functions that the recorder has throttled since. Needs signals blocked.
void modules_follow_throttling(void);

// These take no lock.
bool modules_are_same_at(uintptr_t first, uintptr_t second);
bool modules_hold_compiled_code(uintptr_t address);
// NULL unless the address is in a stub. `*base` is that module's.
const struct stub_place *stub_place_at(uintptr_t address, uintptr_t *base);
bool function_contains(uint32_t function, uintptr_t address);
// What to store in place of the return address that a call of it has saved, to return to `address`. Or 0.
uintptr_t function_saved_address(uint32_t function, uintptr_t slot, uintptr_t saved, uintptr_t address);
// The function whose first instruction a thread at this address has left behind, or 0.
uint32_t function_running_at(uintptr_t address);

extern INTERNAL const struct site *site_pages[(EVENT_CODE_MASK + 1) / SITES_PER_PAGE];

static inline const struct site *site_of(uint32_t function)
{
	return &site_pages[function / SITES_PER_PAGE][function % SITES_PER_PAGE];
}

// -finstrument-functions names a function by its address.
extern INTERNAL struct address_map functions_by_address;
#define FUNCTION_IS_GENERAL (1U << EVENT_CODE_BITS)
#define FUNCTION_IS_COUNTED (2U << EVENT_CODE_BITS)
#define FUNCTION_COUNTER_SHIFT 32

// The function's id, plus the above where they apply; 0 if it has not been resolved yet.
static inline uintptr_t function_find(uintptr_t address)
{
	return address_map_get(&functions_by_address, address);
}

// The function's id, or 0 if nothing is known at that address.
uint32_t function_resolve(uintptr_t address);

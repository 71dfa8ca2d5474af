// The files that the process has loaded, and the functions in them.
#pragma once

#include "abi/plan.h"
#include "abi/ring.h"
#include "libmcount/address_map.h"

// Gets and applies a plan for each new file, and forgets those that are gone.
void modules_update(void);

// These take no lock.
bool modules_hold_compiled_code(uintptr_t address);
bool function_contains(uint32_t function, uintptr_t address);

extern INTERNAL const struct site *site_pages[(EVENT_CODE_MASK + 1) / SITES_PER_PAGE];

static inline const struct site *site_of(uint32_t function)
{
	return &site_pages[function / SITES_PER_PAGE][function % SITES_PER_PAGE];
}

// -finstrument-functions names a function by its address.
extern INTERNAL struct address_map functions_by_address;
#define FUNCTION_IS_GENERAL (1U << EVENT_CODE_BITS)

// The function's id, plus FUNCTION_IS_GENERAL where it applies; 0 if it has not been resolved yet.
static inline uintptr_t function_find(uintptr_t address)
{
	return address_map_get(&functions_by_address, address);
}

// The function's id, or 0 if nothing is known at that address.
uint32_t function_resolve(uintptr_t address);

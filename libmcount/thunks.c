#include "libmcount/thunks.h"

#include <sys/mman.h>

#include "libmcount/memory.h"
#include "libmcount/modules.h"

struct address_map thunks_by_return_address = ADDRESS_MAP_EMPTY;

static size_t used_bytes;

// Thunks differ only in their data, so a page's code is written once and then never again.
static bool prepare_page(uint8_t *page)
{
	for (size_t offset = 0; offset < PAGE_BYTES; offset += THUNK_SIZE)
		thunk_encode(page + offset);
	code_written(page, PAGE_BYTES);
	return !system_call(SYS_mprotect, page, PAGE_BYTES, PROT_READ | PROT_EXEC);
}

uintptr_t thunk_create(uintptr_t return_address)
{
	BLOCK_SIGNALS_IN_SCOPE();
	LOCK_IN_SCOPE();
	static size_t prepared_bytes;
	uintptr_t found = thunk_find(return_address);
	if (found || used_bytes == THUNK_POOL_SIZE)
		return found;

	uint8_t *thunk = thunk_pool + used_bytes;
	if (used_bytes == prepared_bytes) {
		// A fork in another thread may have left the page protected but not counted.
		system_call(SYS_mprotect, thunk, PAGE_BYTES, PROT_READ | PROT_WRITE);
		if (!prepare_page(thunk))
			return 0;
		prepared_bytes += PAGE_BYTES;
	}
	used_bytes += THUNK_SIZE;
	*(uintptr_t *)(thunk + THUNK_POOL_SIZE) = return_address;
	if (address_map_put(&thunks_by_return_address, return_address, (uintptr_t)thunk))
		return (uintptr_t)thunk;
	used_bytes -= THUNK_SIZE;
	return 0;
}

uintptr_t thunk_find_or_create(uintptr_t return_address)
{
	uintptr_t thunk = thunk_find(return_address);
	// A garbage collector finds its generated code's frames by their return addresses.
	if (thunk || !modules_hold_compiled_code(return_address))
		return thunk;
	return thunk_create(return_address);
}

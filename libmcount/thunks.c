#include "libmcount/thunks.h"

#include <sys/mman.h>

#include "libmcount/memory.h"
#include "libmcount/modules.h"

struct address_map thunks_by_return_address = ADDRESS_MAP_EMPTY;

// Pages are prepared one at first, then this many at a time.
#define MOST_PAGES_AT_ONCE 16

static size_t used_bytes, prepared_bytes;

// Thunks differ only in their data, so a page's code is written once and then never again.
static bool prepare_pages(size_t needed_bytes)
{
	BLOCK_SIGNALS_IN_SCOPE();
	LOCK_IN_SCOPE();
	while (prepared_bytes < needed_bytes) {
		uint8_t *start = thunk_pool + prepared_bytes;
		size_t size = prepared_bytes < MOST_PAGES_AT_ONCE * PAGE_BYTES
				      ? PAGE_BYTES
				      : MOST_PAGES_AT_ONCE * PAGE_BYTES;
		// A fork in another thread may have left them protected but not counted.
		system_call(SYS_mprotect, start, size, PROT_READ | PROT_WRITE);
		for (size_t offset = 0; offset < size; offset += THUNK_SIZE)
			thunk_encode(start + offset);
		code_written(start, size);
		if (system_call(SYS_mprotect, start, size, PROT_READ | PROT_EXEC))
			return false;
		__atomic_store_n(&prepared_bytes, prepared_bytes + size, __ATOMIC_RELEASE);
	}
	return true;
}

static bool list_slowly(uintptr_t return_address, uintptr_t thunk)
{
	BLOCK_SIGNALS_IN_SCOPE();
	LOCK_IN_SCOPE();
	return address_map_put(&thunks_by_return_address, return_address, thunk);
}

// Mostly with no system call. Two threads may each make one for the same address, and either will do.
uintptr_t thunk_create(uintptr_t return_address)
{
	size_t offset = __atomic_load_n(&used_bytes, __ATOMIC_RELAXED);
	do {
		if (offset == THUNK_POOL_SIZE ||
		    (offset >= __atomic_load_n(&prepared_bytes, __ATOMIC_ACQUIRE) &&
		     !prepare_pages(offset + THUNK_SIZE)))
			return 0;
	} while (!__atomic_compare_exchange_n(&used_bytes, &offset, offset + THUNK_SIZE, false,
					      __ATOMIC_RELAXED, __ATOMIC_RELAXED));
	uintptr_t thunk = (uintptr_t)thunk_pool + offset;
	*(uintptr_t *)(thunk + THUNK_POOL_SIZE) = return_address;
	return address_map_try_put(&thunks_by_return_address, return_address, thunk) ||
			       list_slowly(return_address, thunk)
		       ? thunk
		       : 0;
}

uintptr_t thunk_find_or_create(uintptr_t return_address)
{
	uintptr_t thunk = thunk_find(return_address);
	// A garbage collector finds its generated code's frames by their return addresses.
	if (thunk || !modules_hold_compiled_code(return_address))
		return thunk;
	return thunk_create(return_address);
}

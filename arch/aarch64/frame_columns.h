// How unwind information names a frame's parts on this processor.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define COLUMN_SP 31
#define COLUMN_RETURN 30
#define COLUMN_PC 32
#define CALL_PUSHES 0

// Whatever a stub pushes, x30 comes first.
static inline bool stub_has_return_address_on_top(uintptr_t original, unsigned pushed)
{
	(void)original;
	return pushed;
}

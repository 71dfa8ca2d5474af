// How unwind information names a frame's parts on this processor.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define COLUMN_SP 7
#define COLUMN_RETURN 16
#define COLUMN_PC 16
#define CALL_PUSHES 8

// It is there from the call until the function runs.
static inline bool stub_has_return_address_on_top(uintptr_t original, unsigned pushed)
{
	(void)pushed;
	return !original;
}

// Copies arguments and return values into a payload.
#pragma once

#include <stddef.h>

#include "abi/capture.h"
#include "runtime/registers.h"

// `out` has room for CAPTURE_MAX_PAYLOAD bytes, at any alignment. Returns the size, a multiple of 4.
size_t capture_values(const struct capture_step *steps, uint32_t count,
		      const struct hook_registers *registers, uint8_t *out);

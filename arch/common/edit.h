// Finishes a plan's code once it is known where the stubs are.
#pragma once

#include "abi/plan.h"
#include "distance.h"

#define DISTANCE_SIZE 4

// An edit's bytes, where the stubs lie `distance` bytes after the module.
static inline void edit_resolve(const struct edit *edit, int64_t distance, uint8_t *code)
{
	__builtin_memcpy(code, edit->code, EDIT_MAX_SIZE);
	if (edit->stub_reference)
		distance_add(code + edit->stub_reference - DISTANCE_SIZE, distance);
}

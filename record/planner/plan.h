// Lays a plan out in the shared memory.
#pragma once

#include "record/planner/hooking.h"
#include "record/segment.h"

struct published_plan {
	uint64_t offset; // 0 if there was no room
	uint64_t size;
};

// Without `patch` and `import_modes`, the plan only lists the functions.
struct published_plan plan_publish(struct segment *segment, const struct hooking *hooking,
				   const struct patch *patch, const uint8_t *import_modes);

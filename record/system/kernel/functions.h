// The module "[kernel]", which grows as system calls and kernel functions are first seen.
#pragma once

#include "record/system/system.h"

struct kernel_functions {
	struct store *store;
	uint32_t module, first, count;
	bool is_usable;
	bool has_results;
};

void kernel_functions_start(struct kernel_functions *functions, const struct system_outputs *outputs);
// Gives the new function's id. The specs may be NULL; "retval/e:errno" names a negative error number.
uint32_t kernel_functions_add(struct kernel_functions *functions, const char *name, const char *arguments,
			      const char *retval);

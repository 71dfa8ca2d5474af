// The module "[kernel]", which grows as system calls and kernel functions are first seen.
#pragma once

#include "record/system/system.h"
#include "record/system/timeline.h"

struct kernel_functions {
	struct rules *rules; // the items with "@kernel"
	struct store *store;
	uint32_t module, first, count;
	bool is_usable;
	bool has_results;
};

struct error *kernel_functions_init(struct kernel_functions *functions, const struct job *job);
// Also reports the items that have matched nothing, once it was started.
void kernel_functions_clear(struct kernel_functions *functions);
void kernel_functions_start(struct kernel_functions *functions, const struct system_outputs *outputs);
// Gives the new function's id, plus enum call_flag. The specs may be NULL; "retval/e:errno" names a negative
// error number.
uint32_t kernel_functions_add(struct kernel_functions *functions, const char *name, const char *arguments,
			      const char *retval);

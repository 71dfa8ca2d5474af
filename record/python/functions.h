// Gives Python functions their ids, rules and values as they first run, and stores their names.
#pragma once

#include "abi/python.h"
#include "record/planner/hooking.h"
#include "record/segment.h"

struct python_functions;

// `module` is an unused module id. NULL if there are no ids or no shared memory left.
struct python_functions *python_functions_create(struct policy *policy, struct segment *segment,
						 struct store *store, uint32_t module);
void python_functions_destroy(struct python_functions *functions);

uint32_t python_first_function(const struct python_functions *functions);
uint64_t python_sites_offset(const struct python_functions *functions);
// NULL unless it is a Python function. Any thread may call this.
const struct filter_rule *python_rule_of(const struct python_functions *functions, uint32_t function);

// Gives its entry (abi/python.h). `path` is its source file, or "", and is kept.
uint64_t python_functions_add(struct python_functions *functions, const struct python_function *function,
			      const char *path, bool is_library);
// After the filters have changed.
void python_functions_judge_again(struct python_functions *functions);
// NULL unless it is a Python function. Slow.
const char *python_function_name(const struct python_functions *functions, uint32_t function);
// Offers every name to the filters and values that have matched nothing.
void python_functions_offer(const struct python_functions *functions);

// The names of a kernel's functions, from /proc/kallsyms or a copy.
#pragma once

#include <stdint.h>

#include "utils/error.h"

struct kallsyms;

struct kernel_symbol {
	uint64_t address;
	const char *name;
	uint32_t function; // the caller's; 0 at first
};

struct error *kallsyms_load(const char *path, struct kallsyms **ret);
void kallsyms_destroy(struct kallsyms *kallsyms);
DEFINE_SCOPED(kallsyms, kallsyms_destroy)

// The last function that starts at or before `address`, or else the first.
struct kernel_symbol *kallsyms_find(const struct kallsyms *kallsyms, uint64_t address);

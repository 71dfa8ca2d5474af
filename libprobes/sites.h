// The markers in this process's memory.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "include/uftrace/probe.h"

// A gate has only its provider and name.
struct site {
	struct uftrace_marker marker;
	uint8_t *gate; // NULL for the site that has the marker's values
	uint8_t *target;
	uint8_t *is_wanted;
	void **handler;
};

// No file can be unloaded meanwhile. Stops at the first result that is not 0, and gives that.
int sites_visit(int (*visit)(const struct site *site, void *context), void *context);
// 0, or a negative errno.
int site_switch_gate(const struct site *site, bool is_open);

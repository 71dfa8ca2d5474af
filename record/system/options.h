// What to record of the system around the program. The rows are in cmds/options/system.c.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct system_options {
	GPtrArray *watches;     // -W
	uint64_t kernel_buffer; // 0 for the default
	uint32_t kernel_depth;  // 0 unless -K was given
	bool kernel;
	bool syscalls;
};

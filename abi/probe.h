// What libmcount does when a patched no-op runs: a marker, an SDT probe or one side of a branch.
// Recipes lie among a plan's stubs.
#pragma once

#include <stdint.h>

#define PROBE_MAX_FIELDS 32
#define PROBE_NO_REGISTER 0xff
// Every field starts at a multiple of this.
#define PROBE_ALIGNMENT 4

// Each file with profiled branches has a block of counters in each thread.
#define MAX_COUNTER_BLOCKS 512

enum probe_source {
	PROBE_REGISTER, // `base`
	PROBE_SUM,      // displacement + base + (index << index_shift)
	PROBE_MEMORY,   // at that sum
	PROBE_VECTOR,   // the vector register `base`
};

enum probe_use {
	PROBE_NUMBER,
	PROBE_STRING,
	PROBE_PRECISION,   // not stored: the most bytes that the next string has
	PROBE_LONG_DOUBLE, // stored as a double
};

// Registers are numbered as in struct probe_registers.
struct probe_field {
	int64_t displacement;
	uint8_t source;
	uint8_t base;
	uint8_t index;
	uint8_t index_shift;
	uint8_t right_shift; // of the value
	uint8_t size;        // of the value, in bytes
	uint8_t use;
	uint16_t end; // a string is cut so that the event's fields so far take no more than this
};

struct probe_recipe {
	uint32_t event; // 0 for a branch
	uint32_t field_count;
	uint32_t block; // a branch's
	uint32_t counter;
	// The file's constants, where a string needs no check. The start counts from the no-op.
	int32_t constants_start;
	uint32_t constants_size;
	struct probe_field fields[];
};

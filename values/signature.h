// A function's parameters and result, with all that a calling convention needs to place them.
#pragma once

#include "values/spec.h"

#define LAYOUT_MASK_BYTES 16
#define MIXED_SCALARS UINT8_MAX

// In the masks, bit n stands for byte n.
struct type_layout {
	uint64_t size;
	uint32_t alignment;
	uint16_t integer_bytes, float_bytes;
	uint16_t scalar_starts, scalar_ends; // the first and last byte of each scalar in it
	uint8_t float_size; // of each scalar, if all are floats of one size; 0 for none, else MIXED_SCALARS
	bool has_long_double;
	bool has_wide_float; // a vector, or a 128-bit float
	bool has_array_or_union;
	bool is_complex;
	bool is_misaligned; // some member is, as in a packed struct
	bool is_pinned;     // a C++ class that must not be copied bit by bit
	bool is_unknown;
};

enum location_kind {
	LOCATION_ABSENT,  // optimised out
	LOCATION_UNKNOWN, // not described until after the prologue
	LOCATION_REGISTERS,
	LOCATION_FRAME, // `number` bytes above the canonical frame address
	LOCATION_CONSTANT,
};

// What DWARF says of a parameter at the function's first instruction.
struct entry_location {
	enum location_kind kind;
	bool is_indirect;
	uint8_t second_offset; // 0 if there is one register
	uint16_t registers[2]; // DWARF numbers
	uint64_t number;
};

struct parameter {
	struct value_spec spec; // how to show it. Its role, index and place are not set
	bool follows_pointer;   // the parameter is a pointer, and `spec` is for what it points to
	struct type_layout layout;
	struct entry_location location;
};

// How far the optimiser may have departed from the calling convention.
enum convention_trust {
	CONVENTION_KEPT,
	CONVENTION_DOUBTFUL, // it holds unless a location contradicts it
	CONVENTION_CHANGED,
};

struct signature {
	GArray *parameters; // struct parameter
	struct parameter result;
	bool has_result;
	bool is_rust;
	enum convention_trust trust;
};

// The registers that can hold an argument or a result.
#pragma once

#include "abi/capture.h"
#include "values/spec.h"

#define INTEGER_ARGUMENT_REGISTERS 6
#define VECTOR_ARGUMENT_REGISTERS 8

struct value_register {
	const char *name;
	uint16_t dwarf_number;
	struct capture_piece piece;
};

// Indexes into value_registers[]. The integer and the vector arguments are each in order.
enum {
	REGISTER_FIRST_INTEGER,
	REGISTER_RDX = 2,
	REGISTER_FIRST_VECTOR = INTEGER_ARGUMENT_REGISTERS,
	REGISTER_RAX = REGISTER_FIRST_VECTOR + VECTOR_ARGUMENT_REGISTERS,
	REGISTER_ST0,
	REGISTER_COUNT,
};

extern const struct value_register value_registers[REGISTER_COUNT];

// Makes `place` a register, or adds a second one, whose bytes start at `offset` in the value.
void value_place_add_register(struct value_place *place, unsigned index, unsigned offset);

// The registers that can hold an argument or a result.
#pragma once

#define INTEGER_ARGUMENT_REGISTERS 8
#define VECTOR_ARGUMENT_REGISTERS 8
#define VALUE_REGISTER_NAMES "x0 to x8, v0 to v7 (or d0, s0)"
#define LONG_DOUBLE_IS_ON_STACK 0
#define LONG_DOUBLE_SIZE VALUE_QUAD_SIZE

// Indexes into value_registers[]. The integer and the vector arguments are each in order.
enum {
	REGISTER_FIRST_INTEGER,
	REGISTER_FIRST_VECTOR = INTEGER_ARGUMENT_REGISTERS,
	REGISTER_FIRST_RESULT =
		REGISTER_FIRST_VECTOR + VECTOR_ARGUMENT_REGISTERS, // those that hold no argument
	REGISTER_X8 = REGISTER_FIRST_RESULT,
	REGISTER_FIRST_ALIAS,
	REGISTER_COUNT = REGISTER_FIRST_ALIAS + 2 * VECTOR_ARGUMENT_REGISTERS,
};

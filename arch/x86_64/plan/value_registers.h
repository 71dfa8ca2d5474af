// The registers that can hold an argument or a result.
#pragma once

#define INTEGER_ARGUMENT_REGISTERS 6
#define VECTOR_ARGUMENT_REGISTERS 8
#define VALUE_REGISTER_NAMES "rdi, rsi, rdx, rcx, r8, r9, xmm0 to xmm7, rax, st0"
#define LONG_DOUBLE_IS_ON_STACK 1
#define LONG_DOUBLE_SIZE VALUE_X87_SIZE

// Indexes into value_registers[]. The integer and the vector arguments are each in order.
enum {
	REGISTER_FIRST_INTEGER,
	REGISTER_RDX = 2,
	REGISTER_FIRST_VECTOR = INTEGER_ARGUMENT_REGISTERS,
	REGISTER_FIRST_RESULT =
		REGISTER_FIRST_VECTOR + VECTOR_ARGUMENT_REGISTERS, // those that hold no argument
	REGISTER_RAX = REGISTER_FIRST_RESULT,
	REGISTER_ST0,
	REGISTER_COUNT,
};

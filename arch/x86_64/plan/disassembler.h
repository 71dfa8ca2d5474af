// Capstone, set up once.
#pragma once

#include <capstone.h>

// With details. Valid until the next call; NULL if capstone does not know the bytes.
const cs_insn *disassemble(const uint8_t *code, size_t available);

enum register_use {
	REGISTER_READ = 1 << 0,
	REGISTER_WRITTEN = 1 << 1,
};

// What an instruction does with any part of the general register that has this number in the encoding.
unsigned register_use(const cs_insn *instruction, unsigned number);
bool is_register_operand(const cs_x86_op *operand, unsigned number);

#define REGISTER_RSP 4
#define REGISTER_RBP 5

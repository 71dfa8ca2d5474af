// Decodes x86-64 instructions, as far as patching needs.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "plan/flow.h"

#define MAX_INSTRUCTION_SIZE 15
#define JUMP_SIZE 5
#define SHORT_JUMP_SIZE 2
#define TRAP_BYTE 0xcc

enum effect {
	EFFECT_OTHER,
	EFFECT_NOP,     // also endbr64, which does nothing in a process that has libmcount loaded
	EFFECT_TRAP,    // int3, the other kind of padding
	EFFECT_LOAD,    // mov memory, 64-bit register
	EFFECT_STORE,   // mov to memory
	EFFECT_ADDRESS, // lea
	EFFECT_TOUCH,   // a fence or a stack probe: it names memory but does not use the value
	EFFECT_PUSH,
	EFFECT_POP,
	EFFECT_GROW_STACK,   // sub $n, %rsp
	EFFECT_SHRINK_STACK, // add $n, %rsp
	EFFECT_COPY_FRAME,   // mov %rbp, anywhere but %rsp
	EFFECT_SET_STACK,    // any other change to %rsp
};

enum base {
	BASE_NONE, // no memory operand
	BASE_RIP,
	BASE_RSP,
	BASE_RBP,
	BASE_REGISTER, // another register, with no index
	BASE_OTHER,
};

struct instruction {
	uint8_t size;
	uint8_t flow;
	uint8_t effect;
	uint8_t base;
	uint8_t reg;           // EFFECT_LOAD: the destination's number
	uint8_t relative_size; // of a direct branch's operand, which ends the instruction
	uint8_t displacement_at;
	uint8_t immediate_size;
	bool reads_flags, keeps_flags; // neither: it may change them
	int32_t displacement;          // of the memory operand or the branch
};

// False if the bytes are no instruction. For one thread at a time.
bool instruction_decode(const uint8_t *code, size_t available, struct instruction *ret);

// For a direct branch or a BASE_RIP operand.
static inline uint32_t instruction_target(const struct instruction *instruction, uint32_t offset)
{
	return offset + instruction->size + instruction->displacement;
}

static inline bool instruction_is_padding(const struct instruction *instruction)
{
	return instruction->effect == EFFECT_NOP || instruction->effect == EFFECT_TRAP;
}

// Through a pointer, that is: the stack and the file's own data do not count.
static inline bool instruction_may_fault(const struct instruction *instruction)
{
	return (instruction->base == BASE_REGISTER || instruction->base == BASE_OTHER) &&
	       instruction->effect != EFFECT_NOP && instruction->effect != EFFECT_ADDRESS;
}

int32_t instruction_immediate(const struct instruction *instruction, const uint8_t *code);

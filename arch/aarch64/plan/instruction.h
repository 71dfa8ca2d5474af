// Decodes A64 instructions, as far as patching needs.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "distance.h"
#include "plan/flow.h"

#define INSTRUCTION_SIZE 4
#define TRAP_BYTE 0 // four make a udf

enum {
	X16 = 16,
	X17 = 17,
	FIRST_CALLEE_SAVED = 19,
	X29 = 29,
	X30 = 30,
	SP = 31,
};

#define HINT(number) (0xd503201fU | (number) << 5)
#define NOP HINT(0)
#define XPACLRI HINT(7)
#define PACIASP HINT(25)
#define PACIBSP HINT(27)
#define AUTIASP HINT(29)
#define AUTIBSP HINT(31)
#define BTI HINT(32)
#define BTI_C HINT(34)
#define BTI_J HINT(36)
#define BTI_JC HINT(38)

// How an instruction depends on where it is.
enum relative {
	RELATIVE_NONE,
	RELATIVE_BRANCH,
	RELATIVE_ADDRESS, // adr
	RELATIVE_PAGE,    // adrp
	RELATIVE_LITERAL, // a load or a prefetch
};

struct instruction {
	uint32_t word;
	uint8_t size;
	uint8_t flow;
	uint8_t relative;
	uint8_t branch_bits;  // FLOW_BRANCH: the width of its operand, which starts at bit 5
	int64_t displacement; // in bytes
};

// False if there are too few bytes.
bool instruction_decode(const uint8_t *code, size_t available, struct instruction *ret);

// A module starts on a page, so an offset has the low bits of its address.
static inline int64_t instruction_target(const struct instruction *instruction, uint32_t offset)
{
	uint32_t from =
		instruction->relative == RELATIVE_PAGE ? offset >> ADRP_PAGE_BITS << ADRP_PAGE_BITS : offset;
	return from + instruction->displacement;
}

// Also bti, which does nothing where no page is guarded.
static inline bool instruction_is_padding(const struct instruction *instruction)
{
	uint32_t word = instruction->word;
	return word == NOP || word == BTI || word == BTI_C || word == BTI_J || word == BTI_JC;
}

// Where most instructions name their result (or what they store), their first operand and their second.
static inline unsigned register_d(uint32_t word)
{
	return bits_of(word, 0, 5);
}

static inline unsigned register_n(uint32_t word)
{
	return bits_of(word, 5, 5);
}

static inline unsigned register_m(uint32_t word)
{
	return bits_of(word, 16, 5);
}

static inline bool is_memory_access(uint32_t word)
{
	return (word & 0x0a000000) == 0x08000000;
}

// Through a pointer, that is: the stack and the file's own data do not count.
static inline bool instruction_may_fault(const struct instruction *instruction)
{
	return is_memory_access(instruction->word) && instruction->relative == RELATIVE_NONE &&
	       register_n(instruction->word) != SP;
}

// ldr xd, [xn, offset]
static inline bool is_word_load(uint32_t word)
{
	return (word & 0xffc00000) == 0xf9400000;
}

static inline uint32_t word_load_offset(uint32_t word)
{
	return bits_of(word, 10, 12) * sizeof(uint64_t);
}

// The register that gets the second word at some address, as of a frame record; or SP for none.
static inline unsigned second_word_register(uint32_t word)
{
	if (is_word_load(word) && word_load_offset(word) == sizeof(uint64_t))
		return register_d(word);
	return (word & 0xffff8000) == 0xa9400000 ? bits_of(word, 10, 5) : SP; // ldp xd, xe, [xn]
}

// mov xd, xm
static inline bool is_register_move(uint32_t word)
{
	return (word & 0xffe0ffe0) == 0xaa0003e0;
}

// br, blr or ret, with no authentication.
static inline bool is_plain_register_branch(uint32_t word)
{
	return (word & 0xff9ffc1f) == 0xd61f0000;
}

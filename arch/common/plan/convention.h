// What a processor says about its calling convention, and what it says it with.
#pragma once

#include <stddef.h>

#include "abi/capture.h"
#include "plan/value_registers.h"
#include "runtime/registers.h"
#include "values/signature.h"

#define SAVED_WORD(member) (offsetof(struct hook_registers, member) / sizeof(uint64_t))

struct value_register {
	const char *name;
	uint16_t dwarf_number;
	struct capture_piece piece;
};

enum passing_kind {
	PASS_NOTHING,
	PASS_PIECES,    // in registers, or on the stack if they have run out
	PASS_MEMORY,    // on the stack
	PASS_REFERENCE, // as the address of a copy
	PASS_UNKNOWN,
};

struct passing {
	enum passing_kind kind;
	unsigned piece_count;
	bool is_float[2];
	unsigned second_offset;
	unsigned more_floats;  // in the vector registers after those two
	bool starts_even;      // in an integer register with an even number
	bool closes_registers; // if it does not fit, no later parameter gets a register of its kind
};

struct allocator {
	bool is_rust;
	bool is_lost; // after a parameter of unknown type
	unsigned integers, vectors;
	uint64_t stack_words;
};

// Makes `place` a register, or adds a second one, whose bytes start at `offset` in the value.
void value_place_add_register(struct value_place *place, unsigned index, unsigned offset);
bool allocate_registers(struct allocator *allocator, const struct passing *passing,
			struct value_place *place);
struct passing classify(bool is_rust, const struct type_layout *layout);

// The bytes that the value takes where it is passed.
static inline size_t passed_size(const struct value_spec *spec)
{
	if (spec->format == VALUE_STRING_VIEW || spec->format == VALUE_STR)
		return 2 * VALUE_WORD_SIZE;
	return value_is_string(spec) || spec->format == VALUE_STRUCT_POINTER ? VALUE_WORD_SIZE : spec->size;
}

static inline bool is_on_stack_by_size(const struct value_spec *spec)
{
	return LONG_DOUBLE_IS_ON_STACK && spec->role == ROLE_FLOAT_ARGUMENT && spec->size == VALUE_X87_SIZE;
}

// Each processor has its own of the rest.

extern const struct value_register value_registers[REGISTER_COUNT];

struct passing classify_c(const struct type_layout *layout);
// Comes before the parameters, since the address of a large result may take a register.
struct value_place place_result(const struct signature *signature, struct allocator *allocator);
struct value_place default_result_place(const struct value_spec *spec);

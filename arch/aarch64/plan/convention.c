// The parameter passing rules of the Procedure Call Standard for the Arm 64-bit Architecture.
#include "plan/convention.h"

#define DWARF_V0 64
#define MAX_HOMOGENEOUS_MEMBERS 4

#define SAVED(n)                                                             \
	{                                                                    \
		"x" #n, n,                                                   \
		{                                                            \
			.source = SOURCE_SAVED, .index = SAVED_WORD(x) + (n) \
		}                                                            \
	}
#define VECTOR(letter, n)                                     \
	{                                                     \
#letter #n, DWARF_V0 + (n),                   \
		{                                             \
			.source = SOURCE_VECTOR, .index = (n) \
		}                                             \
	}
#define VECTORS(letter)                                                                                \
	VECTOR(letter, 0), VECTOR(letter, 1), VECTOR(letter, 2), VECTOR(letter, 3), VECTOR(letter, 4), \
		VECTOR(letter, 5), VECTOR(letter, 6), VECTOR(letter, 7)

const struct value_register value_registers[] = {
	SAVED(0), SAVED(1), SAVED(2),   SAVED(3), SAVED(4),   SAVED(5),
	SAVED(6), SAVED(7), VECTORS(v), SAVED(8), VECTORS(d), VECTORS(s),
};

// How many floats of one kind it is made of, or 0.
static unsigned count_homogeneous_members(const struct type_layout *layout)
{
	unsigned each = layout->float_size;
	if (!each || each > VALUE_QUAD_SIZE || layout->size % each ||
	    layout->size > (uint64_t)MAX_HOMOGENEOUS_MEMBERS * each)
		return 0;
	// Padding rules it out, as after an over-aligned member.
	return layout->float_bytes == (1U << MIN(layout->size, LAYOUT_MASK_BYTES)) - 1 ? layout->size / each
										       : 0;
}

struct passing classify_c(const struct type_layout *layout)
{
	if (layout->is_pinned)
		return (struct passing){ .kind = PASS_REFERENCE };
	if (layout->is_unknown)
		return (struct passing){ .kind = PASS_UNKNOWN };
	if (!layout->size)
		return (struct passing){ .kind = PASS_NOTHING };

	unsigned floats = count_homogeneous_members(layout);
	if (floats)
		return (struct passing){ .kind = PASS_PIECES,
					 .piece_count = MIN(floats, 2),
					 .is_float = { true, floats > 1 },
					 .second_offset = layout->float_size,
					 .more_floats = floats - MIN(floats, 2),
					 .closes_registers = true };
	if (layout->size > LAYOUT_MASK_BYTES)
		return (struct passing){ .kind = PASS_REFERENCE };
	return (struct passing){ .kind = PASS_PIECES,
				 .piece_count = layout->size > VALUE_WORD_SIZE ? 2 : 1,
				 .second_offset = VALUE_WORD_SIZE,
				 .starts_even = layout->alignment > VALUE_WORD_SIZE,
				 .closes_registers = true };
}

// A result is where it would be as the only argument. A larger one is at the address that came in x8,
// which the function need not keep.
struct value_place place_result(const struct signature *signature, struct allocator *allocator)
{
	struct passing passing = classify(signature->is_rust, &signature->result.layout);
	struct value_place place = { 0 };
	if (passing.kind == PASS_PIECES)
		allocate_registers(&(struct allocator){ .is_rust = allocator->is_rust }, &passing, &place);
	return place;
}

struct value_place default_result_place(const struct value_spec *spec)
{
	struct value_place place = { 0 };
	size_t size = passed_size(spec);
	if (spec->format == VALUE_FLOAT) {
		value_place_add_register(&place, REGISTER_FIRST_VECTOR, 0);
		return place;
	}
	place.is_indirect = size > 2 * VALUE_WORD_SIZE;
	value_place_add_register(&place, place.is_indirect ? REGISTER_X8 : REGISTER_FIRST_INTEGER, 0);
	if (size > VALUE_WORD_SIZE && !place.is_indirect)
		value_place_add_register(&place, REGISTER_FIRST_INTEGER + 1, VALUE_WORD_SIZE);
	return place;
}

// Section 3.2.3 of the System V x86-64 psABI.
#include "plan/convention.h"

#define SAVED(member, number)                                               \
	{                                                                   \
#member, number,                                            \
		{                                                           \
			.source = SOURCE_SAVED, .index = SAVED_WORD(member) \
		}                                                           \
	}
#define VECTOR(n)                                             \
	{                                                     \
		"xmm" #n, 17 + (n),                           \
		{                                             \
			.source = SOURCE_VECTOR, .index = (n) \
		}                                             \
	}

#define WORD_MASK 0xff

const struct value_register value_registers[] = {
	SAVED(rdi, 5), SAVED(rsi, 4), SAVED(rdx, 1), SAVED(rcx, 2),
	SAVED(r8, 8),  SAVED(r9, 9),  VECTOR(0),     VECTOR(1),
	VECTOR(2),     VECTOR(3),     VECTOR(4),     VECTOR(5),
	VECTOR(6),     VECTOR(7),     SAVED(rax, 0), { "st0", 33, { .source = SOURCE_X87 } },
};

struct passing classify_c(const struct type_layout *layout)
{
	if (layout->is_pinned)
		return (struct passing){ .kind = PASS_REFERENCE };
	// A vector wider than 16 bytes is in a register or not, by how the code was compiled.
	if (layout->is_unknown ||
	    (layout->has_wide_float && layout->size > LAYOUT_MASK_BYTES && layout->size == layout->alignment))
		return (struct passing){ .kind = PASS_UNKNOWN };
	if (layout->size > LAYOUT_MASK_BYTES || layout->is_misaligned || layout->has_long_double)
		return (struct passing){ .kind = PASS_MEMORY };
	if (layout->has_wide_float && !layout->integer_bytes)
		return (struct passing){ .kind = PASS_PIECES, .piece_count = 1, .is_float = { true } };

	struct passing passing = { .second_offset = VALUE_WORD_SIZE };
	for (unsigned shift = 0; shift < LAYOUT_MASK_BYTES; shift += VALUE_WORD_SIZE) {
		if ((layout->integer_bytes | layout->float_bytes) >> shift & WORD_MASK)
			passing.is_float[passing.piece_count++] =
				!(layout->integer_bytes >> shift & WORD_MASK);
	}
	passing.kind = passing.piece_count ? PASS_PIECES : PASS_NOTHING;
	return passing;
}

struct value_place place_result(const struct signature *signature, struct allocator *allocator)
{
	const struct type_layout *layout = &signature->result.layout;
	struct passing passing = classify(signature->is_rust, layout);
	struct value_place place = { 0 };
	unsigned integers = 0, vectors = 0;

	if (passing.kind == PASS_MEMORY && layout->has_long_double && layout->size == LAYOUT_MASK_BYTES &&
	    !layout->integer_bytes) {
		value_place_add_register(&place, REGISTER_ST0, 0);
	} else if (layout->is_complex && layout->has_long_double) {
		return place; // in st0 and st1
	} else if (passing.kind == PASS_MEMORY || passing.kind == PASS_REFERENCE) {
		allocator->integers++;
		value_place_add_register(&place, REGISTER_RAX, 0);
		place.is_indirect = true;
	}
	for (unsigned i = 0; i < passing.piece_count; i++) {
		unsigned index = passing.is_float[i] ? REGISTER_FIRST_VECTOR + vectors++
				 : integers++        ? REGISTER_RDX
						     : REGISTER_RAX;
		value_place_add_register(&place, index, passing.second_offset);
	}
	allocator->is_lost = passing.kind == PASS_UNKNOWN;
	return place;
}

struct value_place default_result_place(const struct value_spec *spec)
{
	struct value_place place = { 0 };
	size_t size = passed_size(spec);
	if (spec->format == VALUE_FLOAT) {
		value_place_add_register(&place,
					 size == VALUE_X87_SIZE ? REGISTER_ST0 : REGISTER_FIRST_VECTOR, 0);
		return place;
	}
	value_place_add_register(&place, REGISTER_RAX, 0);
	place.is_indirect = size > 2 * VALUE_WORD_SIZE;
	if (size > VALUE_WORD_SIZE && !place.is_indirect)
		value_place_add_register(&place, REGISTER_RDX, VALUE_WORD_SIZE);
	return place;
}

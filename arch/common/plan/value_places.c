// Gives each parameter its place, by the calling convention or what rustc makes of it.
#include "plan/value_places.h"

#include <string.h>

#include "plan/convention.h"

static const struct passing one_integer = { .kind = PASS_PIECES, .piece_count = 1 };

// One or two scalars get a register each. Any other aggregate is one integer, or else a reference.
static struct passing classify_rust(const struct type_layout *layout)
{
	int scalars = __builtin_popcount(layout->scalar_starts);
	if (layout->is_unknown)
		return (struct passing){ .kind = PASS_UNKNOWN };
	if (!layout->size)
		return (struct passing){ .kind = PASS_NOTHING };
	if (layout->size > LAYOUT_MASK_BYTES || layout->has_array_or_union || layout->is_misaligned ||
	    layout->has_wide_float || scalars < 1 || scalars > 2 ||
	    scalars != __builtin_popcount(layout->scalar_ends) ||
	    (layout->integer_bytes & layout->float_bytes))
		return layout->size <= VALUE_WORD_SIZE ? one_integer
						       : (struct passing){ .kind = PASS_REFERENCE };
	if (scalars == 1)
		return classify_c(layout);

	unsigned second = g_bit_nth_msf(layout->scalar_starts, -1);
	return (struct passing){ .kind = PASS_PIECES,
				 .piece_count = 2,
				 .is_float = { layout->float_bytes & 1, layout->float_bytes >> second & 1 },
				 .second_offset = second };
}

struct passing classify(bool is_rust, const struct type_layout *layout)
{
	return is_rust ? classify_rust(layout) : classify_c(layout);
}

static struct value_place allocate_stack(struct allocator *allocator, uint64_t size, uint32_t alignment)
{
	uint64_t step = MAX(alignment / VALUE_WORD_SIZE, 1);
	uint64_t first = (allocator->stack_words + step - 1) / step * step;
	allocator->stack_words = first + (size + VALUE_WORD_SIZE - 1) / VALUE_WORD_SIZE;
	return (struct value_place){ .kind = first < VALUE_MAX_INDEX ? PLACE_STACK : PLACE_DEFAULT,
				     .number = first + 1 };
}

bool allocate_registers(struct allocator *allocator, const struct passing *passing, struct value_place *place)
{
	unsigned vectors = passing->is_float[0] + passing->is_float[1];
	allocator->integers += passing->starts_even && allocator->integers % 2;
	if (allocator->vectors + vectors + passing->more_floats > VECTOR_ARGUMENT_REGISTERS ||
	    allocator->integers + passing->piece_count - vectors > INTEGER_ARGUMENT_REGISTERS) {
		if (passing->closes_registers && vectors)
			allocator->vectors = VECTOR_ARGUMENT_REGISTERS;
		else if (passing->closes_registers)
			allocator->integers = INTEGER_ARGUMENT_REGISTERS;
		return false;
	}
	for (unsigned i = 0; i < passing->piece_count; i++) {
		unsigned index = passing->is_float[i] ? REGISTER_FIRST_VECTOR + allocator->vectors++
						      : REGISTER_FIRST_INTEGER + allocator->integers++;
		value_place_add_register(place, index, passing->second_offset);
	}
	allocator->vectors += passing->more_floats;
	return true;
}

static struct value_place allocate_word(struct allocator *allocator, bool is_float)
{
	struct passing passing = { .kind = PASS_PIECES, .piece_count = 1, .is_float = { is_float } };
	struct value_place place = { 0 };
	return allocate_registers(allocator, &passing, &place)
		       ? place
		       : allocate_stack(allocator, VALUE_WORD_SIZE, 1);
}

// Rust passes the halves as two arguments, so one of them may have got the last register.
static struct value_place allocate_split_pair(struct allocator *allocator, const struct passing *passing)
{
	struct value_place first = allocate_word(allocator, passing->is_float[0]);
	struct value_place second = allocate_word(allocator, passing->is_float[1]);
	bool is_whole = first.kind == PLACE_STACK && second.kind == PLACE_STACK &&
			passing->second_offset == VALUE_WORD_SIZE;
	return is_whole ? first : (struct value_place){ 0 };
}

// Here and below, PLACE_DEFAULT means that the place is not known.
static struct value_place allocate(struct allocator *allocator, const struct type_layout *layout)
{
	struct passing passing = classify(allocator->is_rust, layout);
	struct value_place place = { 0 };
	allocator->is_lost |= passing.kind == PASS_UNKNOWN;
	if (allocator->is_lost || passing.kind == PASS_NOTHING)
		return place;
	if (passing.kind == PASS_REFERENCE) {
		place = allocate_word(allocator, false);
		place.is_indirect = true;
		return place;
	}
	if (passing.kind == PASS_PIECES && allocate_registers(allocator, &passing, &place))
		return place;
	if (allocator->is_rust && passing.piece_count == 2)
		return allocate_split_pair(allocator, &passing);
	return allocate_stack(allocator, layout->size, layout->alignment);
}

static bool add_dwarf_register(struct value_place *place, unsigned number, unsigned offset)
{
	for (unsigned i = 0; i < REGISTER_FIRST_RESULT; i++) {
		if (value_registers[i].dwarf_number == number) {
			value_place_add_register(place, i, offset);
			return true;
		}
	}
	return false;
}

static struct value_place described_place(const struct parameter *parameter)
{
	const struct entry_location *location = &parameter->location;
	struct value_place place = { .is_indirect = location->is_indirect };
	uint64_t word = location->number / VALUE_WORD_SIZE + 1;
	if (location->kind == LOCATION_CONSTANT && parameter->layout.size <= VALUE_WORD_SIZE)
		return (struct value_place){ .kind = PLACE_CONSTANT, .number = location->number };
	if (location->kind == LOCATION_FRAME && location->number % VALUE_WORD_SIZE == 0 &&
	    word <= VALUE_MAX_INDEX)
		return (struct value_place){ .kind = PLACE_STACK, .number = word };
	if (location->kind == LOCATION_REGISTERS && add_dwarf_register(&place, location->registers[0], 0) &&
	    (!location->second_offset ||
	     add_dwarf_register(&place, location->registers[1], location->second_offset)))
		return place;
	return (struct value_place){ 0 };
}

static bool convention_holds(const struct signature *signature, struct allocator allocator)
{
	if (signature->trust != CONVENTION_DOUBTFUL)
		return signature->trust == CONVENTION_KEPT;
	for (unsigned i = 0; i < signature->parameters->len; i++) {
		const struct parameter *parameter =
			&g_array_index(signature->parameters, struct parameter, i);
		struct value_place expected = allocate(&allocator, &parameter->layout);
		struct value_place described = described_place(parameter);
		if (described.kind == PLACE_REGISTERS &&
		    strcmp(described.registers[0], expected.registers[0]) != 0)
			return false;
	}
	return true;
}

static struct value_place choose_place(const struct signature *signature, const struct parameter *parameter,
				       struct value_place by_convention)
{
	if (signature->trust == CONVENTION_KEPT && by_convention.kind != PLACE_DEFAULT)
		return by_convention;
	struct value_place described = described_place(parameter);
	// The callers of a local function do not pass what it never uses.
	return described.kind != PLACE_DEFAULT || parameter->location.kind == LOCATION_ABSENT ? described
											      : by_convention;
}

// `counts` is by role. The place is left out where the index implies it, as a user would write it.
static void add_spec(GArray *specs, const struct parameter *parameter, struct value_place place,
		     enum value_role role, unsigned counts[])
{
	struct value_spec spec = parameter->spec;
	bool is_empty = spec.format == VALUE_STRUCT && !spec.size;
	if (spec.format == VALUE_STD_STRING)
		place.is_indirect &= !parameter->layout.is_pinned;
	if (!is_empty && (place.kind == PLACE_DEFAULT || (place.is_indirect && parameter->follows_pointer)))
		spec = (struct value_spec){ .format = VALUE_MISSING, .size = 1 };
	place.is_indirect |= parameter->follows_pointer;

	spec.role = role == ROLE_ARGUMENT && spec.format == VALUE_FLOAT ? ROLE_FLOAT_ARGUMENT : role;
	spec.index = ++counts[spec.role];
	struct value_place implied = value_place_default(&spec);
	bool is_long_double_argument = is_on_stack_by_size(&spec);
	if (!is_empty && spec.format != VALUE_MISSING &&
	    (is_long_double_argument || !value_places_equal(&place, &implied)))
		spec.place = place;
	g_array_append_val(specs, spec);
}

void value_places_assign(const struct signature *signature, GArray *arguments, GArray *retval)
{
	struct allocator allocator = { .is_rust = signature->is_rust };
	unsigned counts[ROLE_RETVAL + 1] = { 0 };
	if (signature->has_result)
		add_spec(retval, &signature->result, place_result(signature, &allocator), ROLE_RETVAL,
			 counts);

	allocator.is_lost |= !convention_holds(signature, allocator);
	for (unsigned i = 0; i < signature->parameters->len; i++) {
		const struct parameter *parameter =
			&g_array_index(signature->parameters, struct parameter, i);
		struct value_place by_convention = allocate(&allocator, &parameter->layout);
		add_spec(arguments, parameter, choose_place(signature, parameter, by_convention),
			 ROLE_ARGUMENT, counts);
	}
}

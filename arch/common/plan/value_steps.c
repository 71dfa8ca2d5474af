#include <stddef.h>
#include <string.h>

#include "plan/convention.h"
#include "plan/value_places.h"

#define STRING_PREFIX sizeof(uint16_t)
#define MIN_STRING_ROOM 24 // the prefix, and the address of an unreadable string

void value_place_add_register(struct value_place *place, unsigned index, unsigned offset)
{
	bool is_second = place->kind == PLACE_REGISTERS;
	place->kind = PLACE_REGISTERS;
	place->second_offset = is_second ? offset : 0;
	g_strlcpy(place->registers[is_second], value_registers[index].name, sizeof(place->registers[0]));
}

static const struct value_register *find_register(const char *name)
{
	for (size_t i = 0; i < REGISTER_COUNT; i++) {
		if (!strcmp(value_registers[i].name, name))
			return &value_registers[i];
	}
	return NULL;
}

struct error *value_place_check(const struct value_spec *spec)
{
	for (int i = 0; i < 2 && *spec->place.registers[i]; i++) {
		if (!find_register(spec->place.registers[i]))
			return error_create("cannot record '%%%s'; use " VALUE_REGISTER_NAMES " or stack+N",
					    spec->place.registers[i]);
	}
	return NULL;
}

struct value_place value_place_default(const struct value_spec *spec)
{
	if (spec->role == ROLE_RETVAL)
		return default_result_place(spec);

	bool is_float = spec->role == ROLE_FLOAT_ARGUMENT;
	unsigned available = is_float ? VECTOR_ARGUMENT_REGISTERS : INTEGER_ARGUMENT_REGISTERS;
	unsigned first = (is_float ? REGISTER_FIRST_VECTOR : REGISTER_FIRST_INTEGER) + spec->index - 1;
	size_t words = (MAX(passed_size(spec), 1) + VALUE_WORD_SIZE - 1) / VALUE_WORD_SIZE;
	words = is_float && spec->format == VALUE_FLOAT && !is_on_stack_by_size(spec) ? 1 : words;
	if (words > (is_float ? 1 : 2) || spec->index + words - 1 > available)
		return (struct value_place){ .kind = PLACE_STACK,
					     .number =
						     spec->index > available ? spec->index - available : 1 };

	struct value_place place = { 0 };
	for (unsigned i = 0; i < words; i++)
		value_place_add_register(&place, first + i, VALUE_WORD_SIZE);
	return place;
}

static void set_source(struct capture_step *step, const struct value_place *place)
{
	step->is_indirect = place->is_indirect;
	if (place->kind == PLACE_STACK) {
		step->pieces[0].source = SOURCE_STACK;
		step->pieces[0].index = SAVED_WORD(return_address) + place->number;
	} else if (place->kind == PLACE_CONSTANT) {
		step->pieces[0].source = SOURCE_CONSTANT;
		step->constant = place->number;
	}
	for (int i = 0; i < 2 && *place->registers[i]; i++) {
		step->pieces[i] = find_register(place->registers[i])->piece;
		step->pieces[i].offset = i ? place->second_offset : 0;
	}
}

static struct capture_step create_step(const struct value_spec *spec, const struct value_place *place,
				       size_t string_room)
{
	struct capture_step step = { .kind = CAPTURE_BYTES, .size = spec->size };
	if (spec->format == VALUE_MISSING)
		return step;
	set_source(&step, place);

	if (value_is_string(spec)) {
		step.size = MIN(CAPTURE_MAX_STRING, string_room - STRING_PREFIX - 1);
		step.kind = spec->format == VALUE_C_STRING      ? CAPTURE_C_STRING
			    : spec->format == VALUE_STRING_VIEW ? CAPTURE_LENGTH_SPAN
								: CAPTURE_SPAN;
		// A std::string starts with a pointer and a length.
		step.is_indirect |= spec->format == VALUE_STD_STRING;
	} else if (spec->format == VALUE_STRUCT_POINTER) {
		step.kind = CAPTURE_POINTEE;
	} else if (step.pieces[0].source == SOURCE_SAVED && step.pieces[1].source == SOURCE_NONE &&
		   !step.is_indirect && step.size && step.size <= VALUE_WORD_SIZE) {
		step.kind = CAPTURE_SAVED_WORD;
	}
	return step;
}

// Removes the specs that do not fit, and returns the room that each string has.
static size_t fit_payload(GArray *specs)
{
	size_t used = 0, strings = 0;
	for (unsigned i = 0; i < specs->len; i++) {
		const struct value_spec *spec = &g_array_index(specs, struct value_spec, i);
		size_t size = value_is_string(spec) ? MIN_STRING_ROOM : value_padded(value_stored_size(spec));
		if (used + size > VALUE_MAX_PAYLOAD) {
			g_array_set_size(specs, i);
			break;
		}
		used += size;
		strings += value_is_string(spec);
	}
	return MIN_STRING_ROOM + (VALUE_MAX_PAYLOAD - used) / MAX(strings, 1) / 4 * 4;
}

unsigned value_steps_create(GArray *specs, GArray *steps)
{
	unsigned wanted = specs->len, long_doubles = 0;
	for (unsigned i = 0; i < specs->len; i++) {
		// Users and prototypes write f80 for a long double, whatever it is here.
		struct value_spec *spec = &g_array_index(specs, struct value_spec, i);
		if (spec->format == VALUE_FLOAT && spec->size == VALUE_X87_SIZE)
			spec->size = LONG_DOUBLE_SIZE;
	}
	size_t string_room = fit_payload(specs);
	for (unsigned i = 0; i < specs->len; i++) {
		const struct value_spec *spec = &g_array_index(specs, struct value_spec, i);
		struct value_place place = spec->place;
		if (place.kind == PLACE_DEFAULT) {
			place = value_place_default(spec);
			// Each long double is on the stack, after those before it.
			if (is_on_stack_by_size(spec))
				place.number += 2 * long_doubles++;
		}
		struct capture_step step = create_step(spec, &place, string_room);
		g_array_append_val(steps, step);
	}
	return wanted - specs->len;
}

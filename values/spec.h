// A value spec says where one argument or return value is and how to show it: "arg2/x32%rsi".
// doc/values.md has the syntax.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "utils/error.h"

#define VALUE_WORD_SIZE 8
#define VALUE_X87_SIZE 10
#define VALUE_QUAD_SIZE 16
#define VALUE_MAX_PAYLOAD 1020
#define VALUE_MAX_INDEX 1000 // of an argument or a stack word

enum value_role {
	ROLE_ARGUMENT,       // argN
	ROLE_FLOAT_ARGUMENT, // fpargN
	ROLE_RETVAL,
};

// Where the format has one letter, that is its code.
enum value_format {
	VALUE_NUMBER = 'd',
	VALUE_SIGNED = 'i',
	VALUE_UNSIGNED = 'u',
	VALUE_HEX = 'x',
	VALUE_OCTAL = 'o',
	VALUE_CHAR = 'c',
	VALUE_FLOAT = 'f',
	VALUE_POINTER = 'p',
	VALUE_ENUM = 'e',
	VALUE_STRUCT = 't',
	VALUE_STRUCT_POINTER = 'T',
	VALUE_C_STRING = 's',
	VALUE_STD_STRING = 'S',
	VALUE_STRING_VIEW = 'V', // "sv": a length and a pointer
	VALUE_STR = 'R',         // "str": a pointer and a length
	VALUE_REPR = 'r',        // "repr": a Python value, stored as the text to show
	VALUE_MISSING = 'm',     // optimised out
};

enum place_kind {
	PLACE_DEFAULT, // what the role, the index and the format imply
	PLACE_REGISTERS,
	PLACE_STACK,
	PLACE_CONSTANT,
};

struct value_place {
	enum place_kind kind;
	bool is_indirect;      // it holds the value's address
	uint8_t second_offset; // where in the value registers[1] belongs
	char registers[2][8];  // lower case; the second may be ""
	uint64_t number;       // the stack word, from 1, or the constant
};

struct value_spec {
	enum value_role role;
	enum value_format format;
	uint16_t index;        // from 1
	uint16_t size;         // in bytes; for VALUE_STRUCT_POINTER, of the struct; 0 for a string
	const char *type_name; // interned, or NULL. From a '#' on, it only tells namesakes apart
	struct value_place place;
};

// A copy that lives for ever; equal names are the same pointer.
const char *value_name_intern(const char *name);

// Whether `word` is meant as a spec, and not as the name of a module.
bool value_spec_is_word(const char *word);
struct error *value_spec_parse(const char *word, struct value_spec *spec);
// Appends the specs of a comma-separated list, which may start with '@', to `specs`.
struct error *value_specs_parse(const char *text, GArray *specs);
char *value_specs_text(const GArray *specs); // free with g_free

// The part after the '/', such as "x32" or "e:hue". Parsing stops at a '%', a ',' or the end.
bool value_format_parse(const char **text, struct value_spec *spec);
void value_format_append(GString *to, const struct value_spec *spec);

bool value_places_equal(const struct value_place *left, const struct value_place *right);

static inline GArray *value_specs_create(void)
{
	return g_array_new(false, false, sizeof(struct value_spec));
}

static inline bool value_is_string(const struct value_spec *spec)
{
	return spec->format == VALUE_C_STRING || spec->format == VALUE_STD_STRING ||
	       spec->format == VALUE_STRING_VIEW || spec->format == VALUE_STR || spec->format == VALUE_REPR;
}

// What a value that is not a string takes in a payload, before its padding.
static inline size_t value_stored_size(const struct value_spec *spec)
{
	return spec->size + (spec->format == VALUE_STRUCT_POINTER ? VALUE_WORD_SIZE + sizeof(uint32_t) : 0);
}

static inline size_t value_padded(size_t size)
{
	return (size + 3) & ~(size_t)3;
}

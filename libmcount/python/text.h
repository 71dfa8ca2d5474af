// Python objects as text. None of this runs the program's code or changes an object.
#pragma once

#include "libmcount/python/api.h"

// Appending stops at `end`, without splitting a character.
struct text {
	char *next;
	char *end;
	bool is_cut;
};

// For a buffer of zeros, which stays terminated.
#define TEXT_IN(buffer) (&(struct text){ (buffer), (buffer) + sizeof(buffer) - 1, false })

void text_add(struct text *text, const char *piece);
// Adds nothing unless `object` is a str.
void text_add_string(struct text *text, struct py_object *object);
// Without the module that a type written in C has in front.
void text_add_type_name(struct text *text, const struct py_type *type);

// Appends a value to a payload of VALUE_REPR strings, in at most `room` bytes. Gives how many it took.
size_t value_put(struct py_object *object, uint8_t *to, size_t room);

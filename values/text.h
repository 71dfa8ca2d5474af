// Values as text. Everything here may run on several threads at once, if `find_symbol` may.
#pragma once

#include "utils/output.h"
#include "values/payload.h"

struct value_style {
	enum markup markup;
	enum escape escape; // markup_escape(markup) for replay; ESCAPE_JSON inside a JSON string
	// The raw name of the symbol that covers `address`, or NULL. May itself be NULL.
	const char *(*find_symbol)(void *context, uint64_t address);
	void *context;
};

// Appends `1, "a", &level`: what replay puts between the parentheses, or after the `=`.
void value_text_append(GString *to, const struct value_list *list, const uint8_t *bytes, size_t size,
		       const struct value_style *style);

// Appends the lines of a raw dump that follow "[args ] length = N" or "[retval] length = N".
void value_dump_append(GString *to, const struct value_list *list, const uint8_t *bytes, size_t size,
		       const struct value_style *style);

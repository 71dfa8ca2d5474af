// Recorded values and event fields, as data for a script. Each function appends to an array of struct datum,
// which then points into its arguments.
#pragma once

#include "cmds/script/language.h"
#include "trace/event_type.h"
#include "values/payload.h"

static inline struct datum datum_text(const char *key, const char *text, size_t size)
{
	return (struct datum){ .kind = DATUM_TEXT, .key = key, .size = size, .text = text };
}

void data_add(GArray *data, struct datum datum);
// In place of what the array holds: a map with the list of the arguments, or with the one result. `strings`
// keeps the text that has to be made.
const struct datum *data_set_values(GArray *data, struct value_reader reader, GStringChunk *strings);
// A map of the fields.
void data_add_fields(GArray *data, struct field_reader reader);

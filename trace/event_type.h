// What a kind of event is called and how its fields are laid out. A recording describes each of its own.
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "trace/format.h"

struct event_field {
	const char *name;
	uint8_t kind; // enum event_field_kind
	uint8_t size; // of the number, or of each element
	uint8_t alignment;
	uint8_t flags; // enum event_field_flag
};

struct event_type {
	const char *provider;
	const char *name;
	const char *format; // as the program wrote it, or ""
	const struct event_field *fields;
	uint32_t field_count;
};

struct event_value {
	const struct event_field *field;
	const uint8_t *bytes;
	uint32_t count; // of elements: 1 unless the field is a EVENT_FIELD_SEQUENCE
};

// Start with { type, bytes, size }.
struct field_reader {
	const struct event_type *type;
	const uint8_t *bytes;
	size_t size;
	size_t offset;
	uint32_t next;
};

bool event_field_is_valid(const struct event_field *field);
static inline bool event_field_is_text(const struct event_field *field)
{
	return field->kind == EVENT_FIELD_CHAR && (field->flags & EVENT_FIELD_SEQUENCE);
}

// False at the end, or where the event is cut short.
bool field_reader_next(struct field_reader *reader, struct event_value *value);
// The element's bits in this machine's byte order; EVENT_FIELD_SIGNED is sign-extended.
uint64_t field_bits(const struct event_value *value, uint32_t index);
double field_float(const struct event_value *value, uint32_t index);

// Appends `item=2, reason="done"` as raw text.
void event_fields_append(const struct event_type *type, const uint8_t *bytes, size_t size, GString *text);

#include "trace/event_type.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "utils/put.h"

// Where linkers start a program that is not position-independent.
#define LOWEST_POINTER 0x400000

static bool is_word_size(unsigned size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

bool event_field_is_valid(const struct event_field *field)
{
	return field->kind < EVENT_FIELD_KIND_COUNT && is_word_size(field->size) &&
	       is_word_size(field->alignment) &&
	       (field->kind != EVENT_FIELD_FLOAT || field->size >= sizeof(float)) &&
	       (field->kind != EVENT_FIELD_CHAR || field->size == 1);
}

bool field_reader_next(struct field_reader *reader, struct event_value *value)
{
	if (reader->next == reader->type->field_count)
		return false;
	const struct event_field *field = &reader->type->fields[reader->next];
	size_t start = (reader->offset + field->alignment - 1) & -(size_t)field->alignment;
	uint16_t size = field->size;
	if (field->flags & EVENT_FIELD_SEQUENCE) {
		if (start + sizeof(size) > reader->size)
			return false;
		memcpy(&size, reader->bytes + start, sizeof(size));
		start += sizeof(size);
	}
	if (start + size > reader->size)
		return false;
	*value = (struct event_value){ field, reader->bytes + start, size / field->size };
	reader->offset = start + size;
	reader->next++;
	return true;
}

uint64_t field_bits(const struct event_value *value, uint32_t index)
{
	const struct event_field *field = value->field;
	unsigned unused_bits = 64 - 8 * field->size;
	uint64_t bits = 0;
	memcpy(&bits, value->bytes + (size_t)index * field->size, field->size);
	bits = field->flags & EVENT_FIELD_BIG_ENDIAN ? __builtin_bswap64(bits) : bits << unused_bits;
	return field->kind == EVENT_FIELD_SIGNED ? (uint64_t)((int64_t)bits >> unused_bits)
						 : bits >> unused_bits;
}

double field_float(const struct event_value *value, uint32_t index)
{
	union {
		uint64_t bits;
		float narrow;
		double wide;
	} number = { field_bits(value, index) };
	return value->field->size == sizeof(float) ? number.narrow : number.wide;
}

static void append_quoted(const struct event_value *value, char quote, GString *text)
{
	g_string_append_c(text, quote);
	for (uint32_t i = 0; i < value->count; i++) {
		char c = (char)value->bytes[i];
		if (c == quote || c == '\\' || c == '\n' || c == '\t' || !c)
			g_string_append_c(text, '\\');
		g_string_append_c(text, c == '\n' ? 'n' : c == '\t' ? 't' : c ? c : '0');
	}
	g_string_append_c(text, quote);
}

// With as few digits as read back the same.
static char *put_float(char *to, double number, bool is_narrow)
{
	for (int digits = is_narrow ? FLT_DIG : DBL_DIG;; digits++) {
		int length = snprintf(to, PUT_MAX, "%.*g", digits, number);
		if (digits == DBL_DECIMAL_DIG || (is_narrow ? strtof(to, NULL) : strtod(to, NULL)) == number)
			return to + length;
	}
}

static char *put_element(char *to, const struct event_value *value, uint32_t index)
{
	uint64_t bits = field_bits(value, index);
	switch (value->field->kind) {
	case EVENT_FIELD_SIGNED:
		return put_int(to, (int64_t)bits);
	case EVENT_FIELD_WORD:
		return bits < LOWEST_POINTER ? put_uint(to, bits) : put_hex(put_literal(to, "0x"), bits);
	case EVENT_FIELD_HEX:
		return put_hex(put_literal(to, "0x"), bits);
	case EVENT_FIELD_OCTAL:
		return to + snprintf(to, PUT_MAX, "%#" G_GINT64_MODIFIER "o", bits);
	case EVENT_FIELD_FLOAT:
		return put_float(to, field_float(value, index), value->field->size == sizeof(float));
	default:
		return put_uint(to, bits);
	}
}

static void append_value(const struct event_value *value, GString *text)
{
	bool is_sequence = value->field->flags & EVENT_FIELD_SEQUENCE;
	if (value->field->kind == EVENT_FIELD_CHAR) {
		append_quoted(value, is_sequence ? '"' : '\'', text);
		return;
	}
	if (is_sequence)
		g_string_append_c(text, '[');
	for (uint32_t i = 0; i < value->count; i++) {
		char buffer[2 * PUT_MAX];
		char *end = put_element(i ? put_literal(buffer, ", ") : buffer, value, i);
		g_string_append_len(text, buffer, end - buffer);
	}
	if (is_sequence)
		g_string_append_c(text, ']');
}

void event_fields_append(const struct event_type *type, const uint8_t *bytes, size_t size, GString *text)
{
	struct field_reader reader = { .type = type, .bytes = bytes, .size = size };
	for (struct event_value value; field_reader_next(&reader, &value);) {
		if (reader.next > 1)
			g_string_append_len(text, ", ", 2);
		g_string_append(text, value.field->name);
		g_string_append_c(text, '=');
		append_value(&value, text);
	}
}

#include "cmds/script/data.h"

#include <string.h>

void data_add(GArray *data, struct datum datum)
{
	g_array_append_val(data, datum);
}

static struct datum number(enum datum_kind kind, uint64_t bits)
{
	return (struct datum){ .kind = kind, .bits = bits };
}

// Simple Python values become themselves again; any other stays its description.
static struct datum from_repr(const struct value *value)
{
	const char *bytes = (const char *)value->bytes;
	uint64_t bits;
	if (value->size >= 2 && bytes[0] == '"')
		return datum_text(NULL, bytes + 1, value->size - 2);
	if (value_repr_integer(value, &bits))
		return number(bytes[0] == '-' ? DATUM_SIGNED : DATUM_UNSIGNED, bits);
	g_autofree char *text = g_strndup(bytes, value->size);
	if (g_str_equal(text, "None"))
		return number(DATUM_NONE, 0);
	if (g_str_equal(text, "True") || g_str_equal(text, "False"))
		return number(DATUM_BOOLEAN, text[0] == 'T');
	char *end;
	double real = g_ascii_strtod(text, &end);
	return *text && !*end ? (struct datum){ .kind = DATUM_FLOAT, .real = real }
			      : datum_text(NULL, bytes, value->size);
}

static struct datum from_struct(const struct value_spec *spec, GStringChunk *strings)
{
	const char *name = spec->type_name ? spec->type_name : "";
	g_autofree char *text = g_strdup_printf("struct: %.*s{}", (int)strcspn(name, "#"), name);
	return datum_text(NULL, g_string_chunk_insert_const(strings, text), strlen(text));
}

static inline __attribute__((always_inline)) struct datum from_value(const struct value *value,
								     GStringChunk *strings)
{
	const struct value_spec *spec = value->spec;
	if (spec->format == VALUE_REPR)
		return from_repr(value);
	if (value_is_string(spec) || spec->format == VALUE_CHAR)
		return datum_text(NULL, (const char *)value->bytes,
				  spec->format == VALUE_CHAR ? 1 : value->size);
	if (spec->format == VALUE_FLOAT)
		return (struct datum){ .kind = DATUM_FLOAT, .real = (double)value_float(value) };
	if (spec->format == VALUE_STRUCT)
		return from_struct(spec, strings);
	if (spec->format == VALUE_MISSING)
		return number(DATUM_NONE, 0);
	if (value->size >= sizeof(uint64_t))
		return number(DATUM_WORD, value_unsigned(value));
	return spec->format == VALUE_UNSIGNED ? number(DATUM_UNSIGNED, value_unsigned(value))
					      : number(DATUM_SIGNED, value_signed(value));
}

const struct datum *data_set_values(GArray *data, struct value_reader reader, GStringChunk *strings)
{
	struct datum *first = &g_array_index(g_array_set_size(data, reader.list->count + 2), struct datum, 0);
	struct value value;
	first[0] = (struct datum){ .kind = DATUM_MAP, .size = 1 };
	if (reader.list->items[0].spec.role == ROLE_RETVAL) {
		first[1] = value_reader_next(&reader, &value) ? from_value(&value, strings)
							      : number(DATUM_NONE, 0);
		first[1].key = "retval";
		return first;
	}
	while (value_reader_next(&reader, &value))
		first[1 + reader.next] = from_value(&value, strings);
	first[1] = (struct datum){ .kind = DATUM_LIST, .key = "args", .size = reader.next };
	return first;
}

static struct datum from_element(const struct event_value *value, uint32_t index)
{
	if (value->field->kind == EVENT_FIELD_FLOAT)
		return (struct datum){ .kind = DATUM_FLOAT, .real = field_float(value, index) };
	return number(value->field->kind == EVENT_FIELD_SIGNED ? DATUM_SIGNED : DATUM_UNSIGNED,
		      field_bits(value, index));
}

static void add_field(GArray *data, const struct event_value *value)
{
	const struct event_field *field = value->field;
	guint first = data->len;
	if (field->kind == EVENT_FIELD_CHAR && field->size == 1) {
		data_add(data, datum_text(NULL, (const char *)value->bytes, value->count));
	} else {
		if (field->flags & EVENT_FIELD_SEQUENCE)
			data_add(data, (struct datum){ .kind = DATUM_LIST, .size = value->count });
		for (uint32_t i = 0; i < value->count; i++)
			data_add(data, from_element(value, i));
	}
	g_array_index(data, struct datum, first).key = field->name;
}

void data_add_fields(GArray *data, struct field_reader reader)
{
	guint map = data->len;
	data_add(data, (struct datum){ .kind = DATUM_MAP, .key = "fields" });
	for (struct event_value value; field_reader_next(&reader, &value);
	     g_array_index(data, struct datum, map).size++)
		add_field(data, &value);
}

#include <inttypes.h>

#include "cmds/export/uftrace/writer.h"

#define MAX_STRING_SIZE 98

static void define_enum(const char *name, const struct value_type *type, GString *enums)
{
	g_autofree char *start = g_strdup_printf("E: enum %s {", name);
	if (strstr(enums->str, start))
		return;
	g_string_append(enums, start);
	for (size_t i = type->items->len; i--;) {
		const struct enumerator *item = &g_array_index(type->items, struct enumerator, i);
		g_autofree char *word =
			g_strcanon(g_strdup(item->name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
		g_string_append_printf(enums, "%s=%" PRId64 "%s", word, item->value, i ? "," : "");
	}
	g_string_append(enums, "}\n");
}

static void append_format(const struct value_list_item *item, GString *specs, GString *enums)
{
	const struct value_spec *spec = &item->spec;
	g_autofree char *name = g_strcanon(g_strdup(spec->type_name ? spec->type_name : ""),
					   G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
	if (value_is_string(spec)) {
		g_string_append(specs, spec->format == VALUE_STD_STRING ? "/S" : "/s");
	} else if (spec->format == VALUE_POINTER || spec->format == VALUE_STRUCT_POINTER) {
		g_string_append(specs, "/p");
	} else if (spec->format == VALUE_STRUCT) {
		g_string_append_printf(specs, "/t%u%s%s", spec->size, *name ? ":" : "", name);
	} else if (spec->format == VALUE_ENUM && item->type && item->type->items->len && *name) {
		define_enum(name, item->type, enums);
		g_string_append_printf(specs, "/e:%s", name);
	} else {
		// 0.13 has no octal.
		int letter = spec->format == VALUE_ENUM    ? 'd'
			     : spec->format == VALUE_OCTAL ? 'x'
							   : (int)spec->format;
		g_string_append_printf(specs, "/%c%u", letter,
				       spec->format == VALUE_ENUM ? 64 : spec->size * 8);
	}
}

// A reader needs no places, so each value simply gets the next index.
void convert_specs(const struct value_list *list, GString *specs, GString *enums)
{
	for (uint32_t i = 0; i < list->count; i++) {
		const struct value_list_item *item = &list->items[i];
		if (item->spec.format == VALUE_MISSING)
			continue;
		if (item->spec.role == ROLE_RETVAL)
			g_string_append(specs, "retval");
		else
			g_string_append_printf(specs, "%sarg%u", specs->len ? "," : "", i + 1);
		append_format(item, specs, enums);
	}
}

static void append_value(const struct value *value, GString *to)
{
	if (value_is_string(value->spec)) {
		uint16_t size = MIN(value->size, MAX_STRING_SIZE);
		g_string_append_len(g_string_append_len(to, (const char *)&size, sizeof(size)),
				    (const char *)value->bytes, size);
	} else if (value->spec->format == VALUE_ENUM) {
		int64_t word = value_signed(value);
		g_string_append_len(to, (const char *)&word, sizeof(word));
	} else if (value->spec->format != VALUE_MISSING) {
		g_string_append_len(to, (const char *)value->bytes,
				    value->spec->format == VALUE_STRUCT_POINTER ? VALUE_WORD_SIZE
										: value->size);
	}
}

bool convert_payload(const struct value_list *list, const uint8_t *bytes, size_t size, GString *to)
{
	size_t start = to->len;
	struct value_reader reader = { .list = list, .bytes = bytes, .size = size };
	struct value value;
	bool has_value = false;
	while (value_reader_next(&reader, &value)) {
		append_value(&value, to);
		has_value |= value.spec->format != VALUE_MISSING;
		while ((to->len - start) % 4)
			g_string_append_c(to, '\0');
	}
	if (has_value && reader.next == list->count)
		return true;
	g_string_truncate(to, start);
	return false;
}

// Values as a raw dump shows them: one to a line, with their sizes.

#include "values/printer.h"

static char *put_byte(char *to, uint8_t byte)
{
	static const char digits[] = "0123456789abcdef";
	*to++ = digits[byte >> 4];
	*to++ = digits[byte & 15];
	return to;
}

static void dump_struct(struct printer *printer, const struct value *value)
{
	add_plain(printer, "struct ");
	add_type_name(printer, value->spec);
	add_plain(printer, ":");
	for (size_t i = 0; i < value->size; i++) {
		add_plain(printer, i % 16 == 0 ? "\n\t" : i % 8 == 0 ? " " : "");
		append_commit(printer->to,
			      put_literal(put_byte(append_reserve(printer->to, 0), value->bytes[i]), " "));
	}
}

static void dump_number(struct printer *printer, const struct value *value)
{
	char *to = append_reserve(printer->to, 2 * value->size);
	*to++ = value->spec->format;
	to = put_literal(put_uint(to, 8 * value->size), ": 0x");
	for (size_t i = value->size; i--;)
		to = put_byte(to, value->bytes[i]);
	append_commit(printer->to, to);
}

static void dump_pointer(struct printer *printer, uint64_t address)
{
	const char *symbol = find_symbol(printer, address);
	add_plain(printer, "p: ");
	if (!symbol) {
		add_hex(printer, address);
		return;
	}
	append_commit(printer->to, put_literal(put_hex(append_reserve(printer->to, 0), address), " ("));
	add_text(printer, "&");
	add_text(printer, symbol);
	add_plain(printer, ")");
}

static void dump_value(struct printer *printer, const struct value *value)
{
	const struct value_spec *spec = value->spec;
	struct value pointee;
	if (value_is_string(spec)) {
		add_plain(printer, spec->format == VALUE_STD_STRING ? "std::string: " : "str: ");
		add_escaped(printer, value->bytes, value->size);
	} else if (spec->format == VALUE_POINTER || spec->format == VALUE_STRUCT_POINTER) {
		dump_pointer(printer, value_unsigned(value));
		if (spec->format == VALUE_STRUCT_POINTER && value_pointee(value, &pointee)) {
			add_plain(printer, " ");
			dump_struct(printer, &pointee);
		}
	} else if (spec->format == VALUE_STRUCT) {
		dump_struct(printer, value);
	} else if (spec->format == VALUE_MISSING) {
		printer_add_value(printer, value);
	} else if (spec->format == VALUE_ENUM && spec->role != ROLE_RETVAL) {
		add_plain(printer, "enum ");
		add_type_name(printer, spec);
		add_plain(printer, ": ");
		printer_add_enumerators(printer, value);
		g_string_append_printf(printer->to, " (%ld)", (int64_t)value_unsigned(value));
	} else {
		dump_number(printer, value);
	}
}

void value_dump_append(GString *to, const struct value_list *list, const uint8_t *bytes, size_t size,
		       const struct value_style *style)
{
	struct printer printer = { .to = to, .types = list->types, .style = style };
	struct value_reader reader = { .list = list, .bytes = bytes, .size = size };
	struct value value;
	while (value_reader_next(&reader, &value)) {
		if (value.spec->role == ROLE_RETVAL) {
			add_plain(&printer, "  retval ");
		} else {
			add_plain(&printer, "  args[");
			add_signed(&printer, reader.next - 1);
			add_plain(&printer, "] ");
		}
		dump_value(&printer, &value);
		add_plain(&printer, "\n");
	}
}

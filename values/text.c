// Values as replay shows them.

#include "values/printer.h"

#define DECIMAL_LIMIT 100000
#define MAX_NESTING 8
#define MAX_ELEMENTS 8        // of an array in a struct
#define MAX_MEMBERS_SHOWN 256 // in one value, at all depths

static void begin_style(struct printer *printer, enum style style)
{
	if (printer->style->markup != MARKUP_PLAIN)
		add_plain(printer, style_begin(printer->style->markup, style));
}

static void end_style(struct printer *printer, enum style style)
{
	if (printer->style->markup != MARKUP_PLAIN)
		add_plain(printer, style_end(printer->style->markup, style));
}

// Decimal while it looks like a count; a word that holds a small negative int shows as that.
static inline void add_number(struct printer *printer, const struct value *value)
{
	int64_t number =
		value->size < sizeof(uint32_t) ? value_signed(value) : (int64_t)value_unsigned(value);
	if (number > 0xffff0000 && number <= UINT32_MAX)
		add_signed(printer, (int32_t)number);
	else if (number >= -DECIMAL_LIMIT && number <= DECIMAL_LIMIT)
		add_signed(printer, number);
	else
		add_hex(printer, number);
}

// False for a value that is no more than its low 64 bits.
static bool add_wide_number(struct printer *printer, const struct value *value)
{
	uint64_t words[2];
	if (value->size != sizeof(words))
		return false;
	memcpy(words, value->bytes, sizeof(words));
	bool is_signed = value->spec->format == VALUE_NUMBER || value->spec->format == VALUE_SIGNED;
	if (words[1] == (is_signed && (int64_t)words[0] < 0 ? UINT64_MAX : 0))
		return false;
	g_string_append_printf(printer->to, "0x%lx%016lx", words[1], words[0]);
	return true;
}

static void add_integer(struct printer *printer, const struct value *value)
{
	enum value_format format = value->spec->format;
	uint64_t number = value_unsigned(value);
	if (add_wide_number(printer, value))
		return;
	if (format == VALUE_NUMBER)
		add_number(printer, value);
	else if (format == VALUE_SIGNED)
		add_signed(printer, value_signed(value));
	else if (format == VALUE_OCTAL)
		g_string_append_printf(printer->to, "%#lo", number);
	else if (format == VALUE_UNSIGNED && number <= DECIMAL_LIMIT)
		add_signed(printer, (int64_t)number);
	else
		add_hex(printer, number);
}

// A tab is harmless among text, so it stays where uftrace leaves it.
static void add_quoted(struct printer *printer, const char *quote, const uint8_t *text, size_t size,
		       const char *suffix)
{
	static const char *const specials[] = {
		['\0'] = "\\0", ['\b'] = "\\b", ['\t'] = "\\t", ['\n'] = "\\n"
	};
	bool keeps_tabs = printer->style->escape == ESCAPE_TERMINAL || printer->style->escape == ESCAPE_HTML;
	size_t start = 0;

	begin_style(printer, STYLE_MAGENTA);
	add_text(printer, quote);
	for (size_t i = 0; i < size; i++) {
		if (text[i] >= G_N_ELEMENTS(specials) || !specials[text[i]])
			continue;
		add_escaped(printer, text + start, i - start);
		if (text[i] == '\t' && keeps_tabs)
			add_plain(printer, "\t");
		else
			add_text(printer, specials[text[i]]);
		start = i + 1;
	}
	add_escaped(printer, text + start, size - start);
	add_text(printer, quote);
	end_style(printer, STYLE_MAGENTA);
	add_plain(printer, suffix);
}

static inline void add_pointer(struct printer *printer, uint64_t address)
{
	const char *symbol = find_symbol(printer, address);
	if (!symbol) {
		add_hex(printer, address);
		return;
	}
	begin_style(printer, STYLE_CYAN);
	add_text(printer, "&");
	add_text(printer, symbol);
	end_style(printer, STYLE_CYAN);
}

// With only the bits of `mask` compared.
static const struct enumerator *find_enumerator(const struct value_type *type, uint64_t number, uint64_t mask)
{
	for (unsigned i = 0; type && i < type->items->len; i++) {
		const struct enumerator *item = &g_array_index(type->items, struct enumerator, i);
		if (!(((uint64_t)item->value ^ number) & mask))
			return item;
	}
	return NULL;
}

static void add_bar(struct printer *printer)
{
	end_style(printer, STYLE_BLUE);
	begin_style(printer, STYLE_BOLD);
	add_plain(printer, "|");
	end_style(printer, STYLE_BOLD);
	begin_style(printer, STYLE_BLUE);
}

// False if no name is part of the number.
static bool add_enumerator_sum(struct printer *printer, const struct value_type *type, int64_t number)
{
	uint64_t rest = type->kind == TYPE_FLAGS ? (uint32_t)number : (uint64_t)number;
	bool any = false;
	for (unsigned i = 0; i < type->items->len && rest; i++) {
		const struct enumerator *item = &g_array_index(type->items, struct enumerator, i);
		if (type->kind == TYPE_FLAGS ? !item->value || (item->value & ~rest)
					     : item->value > (int64_t)rest)
			continue;
		if (any)
			add_bar(printer);
		add_text(printer, item->name);
		rest -= item->value;
		any = true;
	}
	if (any && rest) {
		add_plain(printer, "+");
		add_hex(printer, rest);
	}
	return any;
}

// A word usually holds an int, with anything in the upper half.
void printer_add_enumerators(struct printer *printer, const struct value *value)
{
	const struct value_type *type = value->type;
	uint64_t bits = value_unsigned(value);
	bool is_narrow = value->size < sizeof(int32_t);
	int64_t number = is_narrow ? (int64_t)bits : (int32_t)bits;
	const struct enumerator *exact = find_enumerator(type, bits, UINT64_MAX);
	if (!exact)
		exact = find_enumerator(type, bits, is_narrow ? (1U << 8 * value->size) - 1 : UINT32_MAX);

	if (exact) {
		add_text(printer, exact->name);
		return;
	}
	if (type && type->kind != TYPE_CHOICE && add_enumerator_sum(printer, type, number))
		return;
	if (ABS(number) <= DECIMAL_LIMIT)
		add_signed(printer, number);
	else
		add_hex(printer, (uint32_t)number);
}

static void add_bit_field(struct printer *printer, const struct member *member, struct value value)
{
	unsigned __int128 bits = 0;
	memcpy(&bits, value.bytes, value.size);
	unsigned unused_bits = 64 - member->bit_count;
	uint64_t number = (uint64_t)(bits >> member->first_bit) << unused_bits;
	number = member->spec.format == VALUE_NUMBER ? (uint64_t)((int64_t)number >> unused_bits)
						     : number >> unused_bits;
	value.bytes = (const uint8_t *)&number;
	value.size = MIN(member->spec.size, sizeof(number));
	printer_add_value(printer, &value);
}

static void add_array(struct printer *printer, const struct member *member, struct value element,
		      size_t available)
{
	size_t count = MIN(member->count, element.size ? available / element.size : 0);
	if (member->spec.format == VALUE_CHAR) {
		size_t length = strnlen((const char *)element.bytes, count);
		add_quoted(printer, "\"", element.bytes, length,
			   length == count && count < member->count ? "..." : "");
		return;
	}
	size_t shown = 0;
	add_plain(printer, "{");
	for (; shown < MIN(count, MAX_ELEMENTS) && printer->members_shown++ < MAX_MEMBERS_SHOWN; shown++) {
		add_plain(printer, shown ? ", " : "");
		printer_add_value(printer, &element);
		element.bytes += element.size;
	}
	add_plain(printer, shown == member->count ? "}" : shown ? ", ...}" : "...}");
}

// False if the member lies outside the bytes that were recorded.
static bool add_member(struct printer *printer, const struct member *member, const struct value *whole)
{
	const struct value_spec *spec = &member->spec;
	size_t size = member->bit_count ? (member->first_bit + member->bit_count + 7U) / 8 : spec->size;
	if (member->offset > whole->size)
		return false;
	size_t available = whole->size - member->offset;
	if (spec->format == VALUE_STRUCT && available && !member->count)
		size = MIN(size, available);
	if (size > available || printer->members_shown++ >= MAX_MEMBERS_SHOWN)
		return false;

	struct value value = { spec, value_types_find(printer->types, spec), whole->bytes + member->offset,
			       size };
	add_text(printer, member->name);
	add_plain(printer, "=");
	if (member->bit_count)
		add_bit_field(printer, member, value);
	else if (member->count)
		add_array(printer, member, value, available);
	else
		printer_add_value(printer, &value);
	return true;
}

static void add_struct(struct printer *printer, const struct value *value)
{
	if (value->spec->type_name) {
		begin_style(printer, STYLE_CYAN);
		add_type_name(printer, value->spec);
		end_style(printer, STYLE_CYAN);
	}
	if (!value->type || !value->size || printer->depth == MAX_NESTING) {
		add_plain(printer, value->size ? "{...}" : "{}");
		return;
	}

	const GArray *members = value->type->items;
	add_plain(printer, "{");
	printer->depth++;
	for (unsigned i = 0; i < members->len; i++) {
		add_plain(printer, i ? ", " : "");
		if (!add_member(printer, &g_array_index(members, struct member, i), value)) {
			add_plain(printer, "...");
			break;
		}
	}
	printer->depth--;
	add_plain(printer, "}");
}

static void add_struct_pointer(struct printer *printer, const struct value *value)
{
	struct value pointee;
	if (!value->type || !value_pointee(value, &pointee)) {
		add_pointer(printer, value_unsigned(value));
		return;
	}
	add_text(printer, "&");
	add_struct(printer, &pointee);
}

void printer_add_value(struct printer *printer, const struct value *value)
{
	switch (value->spec->format) {
	case VALUE_CHAR:
		add_quoted(printer, "'", value->bytes, MIN(value->size, 1), "");
		break;
	case VALUE_C_STRING:
	case VALUE_STR:
		add_quoted(printer, "\"", value->bytes, value->size, "");
		break;
	case VALUE_REPR:
		if (value->size && value->bytes[value->size - 1] == '"')
			add_quoted(printer, "", value->bytes, value->size, "");
		else
			add_escaped(printer, value->bytes, value->size);
		break;
	case VALUE_STD_STRING:
		add_quoted(printer, "\"", value->bytes, value->size, "s");
		break;
	case VALUE_STRING_VIEW:
		add_quoted(printer, "\"", value->bytes, value->size, "sv");
		break;
	case VALUE_FLOAT:
		g_string_append_printf(printer->to, "%Lf", value_float(value));
		break;
	case VALUE_POINTER:
		add_pointer(printer, value_unsigned(value));
		break;
	case VALUE_ENUM:
		begin_style(printer, STYLE_BLUE);
		printer_add_enumerators(printer, value);
		end_style(printer, STYLE_BLUE);
		break;
	case VALUE_STRUCT:
		add_struct(printer, value);
		break;
	case VALUE_STRUCT_POINTER:
		add_struct_pointer(printer, value);
		break;
	case VALUE_MISSING:
		add_text(printer, "<optimized out>");
		break;
	default:
		add_integer(printer, value);
	}
}

void value_text_append(GString *to, const struct value_list *list, const uint8_t *bytes, size_t size,
		       const struct value_style *style)
{
	struct value_reader reader = { .list = list, .bytes = bytes, .size = size };
	struct value value;
	while (value_reader_next(&reader, &value)) {
		struct printer printer = { .to = to, .types = list->types, .style = style };
		if (reader.next > 1)
			add_plain(&printer, ", ");
		// Nearly all values are one of these two.
		if (value.spec->format == VALUE_POINTER)
			add_pointer(&printer, value_unsigned(&value));
		else if (value.spec->format == VALUE_NUMBER && value.size <= VALUE_WORD_SIZE)
			add_number(&printer, &value);
		else
			printer_add_value(&printer, &value);
	}
}

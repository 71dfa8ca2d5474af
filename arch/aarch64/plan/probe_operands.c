// Where a probe's values are: SDT operands, and the AAPCS64's places for arguments.
#include "plan/probes.h"

#define ARGUMENT_REGISTERS 8
#define VECTOR_REGISTERS 32

static bool parse_register(const char *name, const char *letters, unsigned count, uint8_t *number)
{
	guint64 value = PROBE_STACK_POINTER;
	bool is_valid = g_str_equal(name, "sp") ? *letters == 'x'
						: *name && strchr(letters, *name) &&
							  g_ascii_string_to_unsigned(name + 1, 10, 0,
										     count - 1, &value, NULL);
	*number = is_valid ? value : *number;
	return is_valid;
}

static bool parse_constant(const char *text, struct probe_field *field, char **symbol)
{
	probe_skip(&text, "#");
	// The base register holds the rest of the symbol's address.
	if (probe_skip(&text, ":lo12:"))
		field->base = PROBE_NO_REGISTER;
	return *text && probe_parse_sum(&text, field, symbol) && !*text;
}

// "base", "base, constant", "base, index" or "base, index, lsl shift"
static bool parse_address(const char *text, struct probe_field *field, char **symbol)
{
	g_auto(GStrv) parts = g_strsplit(text, ",", 3);
	if (!parts[0] || !parse_register(g_strstrip(parts[0]), "x", SP, &field->base))
		return false;
	if (!parts[1])
		return true;
	if (!parse_register(g_strstrip(parts[1]), "x", SP, &field->index))
		return !parts[2] && parse_constant(parts[1], field, symbol);
	const char *shift = parts[2] ? g_strstrip(parts[2]) : "lsl 0";
	guint64 bits = 0;
	bool is_valid = (probe_skip(&shift, "lsl #") || probe_skip(&shift, "lsl ")) &&
			g_ascii_string_to_unsigned(shift, 10, 0, 4, &bits, NULL);
	field->index_shift = bits;
	return is_valid;
}

bool probe_parse_operand(const char *text, struct probe_field *field, char **symbol)
{
	*field = (struct probe_field){ .base = PROBE_NO_REGISTER, .index = PROBE_NO_REGISTER };
	if (parse_register(text, "xw", SP, &field->base))
		return true;
	field->source = PROBE_VECTOR;
	if (parse_register(text, "vdsq", VECTOR_REGISTERS, &field->base))
		return true;
	field->source = PROBE_SUM;
	if (*text != '[' || !g_str_has_suffix(text, "]"))
		return g_str_equal(text, "xzr") || g_str_equal(text, "wzr") ||
		       parse_constant(text, field, symbol);
	field->source = PROBE_MEMORY;
	g_autofree char *inside = g_strndup(text + 1, strlen(text) - 2);
	return parse_address(inside, field, symbol);
}

struct probe_field variadic_next(struct variadic_cursor *cursor, enum variadic_class kind)
{
	if (kind == VARIADIC_INTEGER && cursor->integers + 1 < ARGUMENT_REGISTERS)
		return (struct probe_field){ .source = PROBE_REGISTER, .base = ++cursor->integers };
	if (kind != VARIADIC_INTEGER && cursor->vectors < ARGUMENT_REGISTERS)
		return (struct probe_field){ .source = PROBE_VECTOR, .base = cursor->vectors++ };
	return variadic_next_on_stack(cursor, kind, 0);
}

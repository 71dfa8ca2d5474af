// Where a probe's values are: SDT operands in AT&T syntax, and the psABI's places for arguments.
#include <string.h>

#include "plan/probes.h"

#define VECTOR_ARGUMENTS 8
#define VECTOR_REGISTERS 16

static bool parse_numbered(const char *name, const char *prefix, const char *suffixes, uint8_t *number)
{
	char *end;
	if (!probe_skip(&name, prefix) || !g_ascii_isdigit(*name))
		return false;
	uint64_t value = g_ascii_strtoull(name, &end, 10);
	*number = value;
	return value < VECTOR_REGISTERS && (!*end || (!end[1] && strchr(suffixes, *end)));
}

static bool parse_register(const char **text, struct probe_field *field, uint8_t *number)
{
	static const char *const names[][5] = {
		{ "rax", "eax", "ax", "al", "ah" }, { "rcx", "ecx", "cx", "cl", "ch" },
		{ "rdx", "edx", "dx", "dl", "dh" }, { "rbx", "ebx", "bx", "bl", "bh" },
		{ "rsp", "esp", "sp", "spl" },      { "rbp", "ebp", "bp", "bpl" },
		{ "rsi", "esi", "si", "sil" },      { "rdi", "edi", "di", "dil" },
	};
	if (!probe_skip(text, "%"))
		return false;
	g_autofree char *name = g_strndup(*text, strcspn(*text, ",)"));
	*text += strlen(name);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		for (size_t width = 0; width < G_N_ELEMENTS(*names); width++) {
			if (g_strcmp0(names[i][width], name))
				continue;
			*number = i;
			field->right_shift = name[1] == 'h' ? 8 : 0;
			return true;
		}
	}
	if (parse_numbered(name, "xmm", "", number)) {
		field->source = PROBE_VECTOR;
		return true;
	}
	return parse_numbered(name, "r", "dwb", number);
}

// "(base,index,scale)"
static bool parse_address(const char *text, struct probe_field *field, bool has_symbol)
{
	if (g_str_equal(text, "(%rip)"))
		return has_symbol;
	if (!probe_skip(&text, "("))
		return !*text;
	if ((*text != ',' && !parse_register(&text, field, &field->base)) ||
	    (probe_skip(&text, ",") && !parse_register(&text, field, &field->index)))
		return false;
	if (probe_skip(&text, ",")) {
		const char *scales = "1248", *scale = *text ? strchr(scales, *text++) : NULL;
		if (!scale)
			return false;
		field->index_shift = scale - scales;
	}
	return field->source == PROBE_MEMORY && g_str_equal(text, ")");
}

bool probe_parse_operand(const char *text, struct probe_field *field, char **symbol)
{
	*field = (struct probe_field){ .base = PROBE_NO_REGISTER, .index = PROBE_NO_REGISTER };
	if (*text == '%')
		return parse_register(&text, field, &field->base) && !*text;
	bool is_constant = probe_skip(&text, "$");
	field->source = is_constant ? PROBE_SUM : PROBE_MEMORY;
	return *text && probe_parse_sum(&text, field, symbol) &&
	       (is_constant ? !*text : parse_address(text, field, *symbol));
}

struct probe_field variadic_next(struct variadic_cursor *cursor, enum variadic_class kind)
{
	static const uint8_t integers[] = { 6, 2, 1, 8, 9 }; // %rsi, %rdx, %rcx, %r8, %r9
	if (kind == VARIADIC_INTEGER && cursor->integers < G_N_ELEMENTS(integers))
		return (struct probe_field){ .source = PROBE_REGISTER, .base = integers[cursor->integers++] };
	if (kind == VARIADIC_DOUBLE && cursor->vectors < VECTOR_ARGUMENTS)
		return (struct probe_field){ .source = PROBE_VECTOR, .base = cursor->vectors++ };
	return variadic_next_on_stack(cursor, kind, sizeof(uint64_t));
}

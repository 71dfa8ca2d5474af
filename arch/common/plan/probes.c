#include "plan/probes.h"

bool layout_add_probe(struct layout *layout, struct probe probe, const struct probe_recipe *recipe)
{
	bool has_moved = bitmap_get(&layout->claimed, probe.offset);
	if (probe.kind == PROBE_SHUT_GATE && !has_moved)
		return true;
	struct instruction instruction;
	if (layout_probe_at(layout, probe.offset) ||
	    !survey_decode(layout->survey, probe.offset, &instruction) ||
	    !instruction_is_padding(&instruction) ||
	    !(has_moved || layout_move_nop(layout, probe.offset, instruction.size)))
		return false;
	probe.recipe = layout->recipes->len;
	if (recipe)
		g_byte_array_append(layout->recipes, (const void *)recipe,
				    sizeof(*recipe) + recipe->field_count * sizeof(*recipe->fields));
	g_hash_table_insert(layout->probes, GUINT_TO_POINTER(probe.offset), g_memdup2(&probe, sizeof(probe)));
	return true;
}

bool probe_skip(const char **text, const char *prefix)
{
	bool is_there = g_str_has_prefix(*text, prefix);
	*text += is_there ? strlen(prefix) : 0;
	return is_there;
}

bool probe_parse_sum(const char **text, struct probe_field *field, char **symbol)
{
	while (**text && **text != '(') {
		bool is_negative = probe_skip(text, "-");
		if (!is_negative)
			probe_skip(text, "+");
		size_t length = strcspn(*text, "+-(@:%");
		char *end = NULL;
		if (g_ascii_isdigit(**text)) {
			uint64_t number = g_ascii_strtoull(*text, &end, 0);
			field->displacement =
				(int64_t)(field->displacement + (is_negative ? -number : number));
			if (end != *text + length)
				return false;
		} else if (!length || is_negative || *symbol) {
			return false;
		} else {
			*symbol = g_strndup(*text, length);
		}
		*text += length;
	}
	return true;
}

struct probe_field variadic_next_on_stack(struct variadic_cursor *cursor, enum variadic_class kind,
					  int64_t first)
{
	unsigned size = kind == VARIADIC_LONG_DOUBLE ? 2 * sizeof(uint64_t) : sizeof(uint64_t);
	unsigned start = (cursor->stack_bytes + size - 1) / size * size;
	cursor->stack_bytes = start + size;
	return (struct probe_field){ .source = PROBE_MEMORY,
				     .base = PROBE_STACK_POINTER,
				     .index = PROBE_NO_REGISTER,
				     .displacement = first + start };
}

#include "plan/probes.h"

bool layout_add_probe(struct layout *layout, struct probe probe, const struct probe_recipe *recipe)
{
	bool has_moved = bitmap_get(&layout->claimed, probe.offset);
	if (probe.kind == PROBE_SHUT_GATE && !has_moved)
		return true;
	struct instruction instruction;
	if (layout_probe_at(layout, probe.offset) ||
	    !survey_decode(layout->survey, probe.offset, &instruction) || instruction.effect != EFFECT_NOP ||
	    !(has_moved || layout_move_nop(layout, probe.offset, instruction.size)))
		return false;
	probe.recipe = layout->recipes->len;
	if (recipe)
		g_byte_array_append(layout->recipes, (const void *)recipe,
				    sizeof(*recipe) + recipe->field_count * sizeof(*recipe->fields));
	g_hash_table_insert(layout->probes, GUINT_TO_POINTER(probe.offset), g_memdup2(&probe, sizeof(probe)));
	return true;
}

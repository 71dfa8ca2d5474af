#include "plan/layout_tools.h"

#include "abi/bisect.h"

#define MAX_FAULTING_HELPER_SIZE 256

void layout_set_rewrite(struct layout *layout, uint32_t offset, enum rewrite_kind kind)
{
	bitmap_set(&layout->rewritten, offset);
	g_hash_table_insert(layout->rewrites, GUINT_TO_POINTER(offset), GUINT_TO_POINTER(kind));
}

struct layout *layout_create(struct survey *survey)
{
	uint32_t start = survey->targets.start, end = start + survey->targets.size;
	struct layout *layout = g_new(struct layout, 1);
	*layout = (struct layout){ .survey = survey,
				   .detours = g_array_new(false, false, sizeof(struct detour)),
				   .rewrites = g_hash_table_new(NULL, NULL),
				   .probes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
				   .recipes = g_byte_array_new(),
				   .claimed = bitmap_create(start, end),
				   .rewritten = bitmap_create(start, end) };
	for (guint i = 0; i < survey->profiler_calls->len; i++) {
		uint32_t offset = g_array_index(survey->profiler_calls, uint32_t, i);
		// A fragment gets no hook, so its call of mcount stays, to be counted as lost.
		const struct routine *routine = survey_routine_at(survey, offset);
		if (!routine || !(routine->flags & ROUTINE_FRAGMENT))
			layout_set_rewrite(layout, offset, REWRITE_DROP);
	}
	return layout;
}

void layout_destroy(struct layout *layout)
{
	if (!layout)
		return;
	g_array_unref(layout->detours);
	g_hash_table_unref(layout->rewrites);
	g_hash_table_unref(layout->probes);
	g_byte_array_unref(layout->recipes);
	g_free(layout->claimed.bits);
	g_free(layout->rewritten.bits);
	g_free(layout);
}

void layout_add_detour(struct layout *layout, struct detour detour)
{
	bitmap_fill(&layout->claimed, detour.start, detour.end, true);
	g_array_append_val(layout->detours, detour);
}

// Such a handler takes two addresses: the routine's start, and either its end or where to resume in it.
bool routine_expects_faults(const struct survey *survey, const struct routine *routine)
{
	// Without relocations too many numbers look like addresses to suspect compiled code.
	bool has_evidence = elf_file_facts(survey->file)->is_position_independent ||
			    !(routine->flags & ROUTINE_HAS_FRAME_ENTRY);
	if (!has_evidence || routine->size > MAX_FAULTING_HELPER_SIZE ||
	    (routine->flags & ROUTINE_JUMPS_INDIRECTLY) || !bitmap_get(&survey->pinned, routine->offset))
		return false;
	uint32_t end = routine->offset + routine->size;
	return bitmap_any(&survey->pinned, routine->offset + 1, end) ||
	       (bitmap_get(&survey->pinned, end) && !survey_routine_at(survey, end));
}

const struct branch *first_jump_to(const struct survey *survey, uint32_t target)
{
	const struct branch *jumps = (const void *)survey->jumps->data;
	return jumps ? jumps + BISECT(i, survey->jumps->len, jumps[i].target < target) : NULL;
}

const struct return_load *first_return_load(const struct survey *survey, uint32_t offset)
{
	const struct return_load *loads = (const void *)survey->return_loads->data;
	return loads ? loads + BISECT(i, survey->return_loads->len, loads[i].offset < offset) : NULL;
}

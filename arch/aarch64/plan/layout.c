// A branch is no longer than any instruction, so a detour moves just one. At a function's entry it also
// covers a landing pad, which stays where it is for the sake of indirect calls.
#include "plan/layout_tools.h"
#include "plan/probes.h"

// These sign the return address with their own address (FEAT_PAuth_LR), or make the next one do so.
#define PACIASPPC 0xdac1a3fe
#define PACIBSPPC 0xdac1a7fe
#define PACM HINT(39)

static bool is_landing_pad(uint32_t word)
{
	return word == BTI_C || word == BTI_JC || word == PACIASP || word == PACIBSP;
}

static bool can_move(const struct instruction *instruction)
{
	uint32_t word = instruction->word;
	if (instruction->flow == FLOW_INDIRECT_CALL)
		return is_plain_register_branch(word) && register_n(word) != X30;
	return instruction->flow != FLOW_STOP && word != PACIASPPC && word != PACIBSPPC && word != PACM;
}

static enum entry_result place_entry(struct layout *layout, const struct routine *routine)
{
	const struct survey *survey = layout->survey;
	struct instruction instruction;
	uint32_t moved = routine->offset;
	if (routine_decode(routine, moved, &instruction) && is_landing_pad(instruction.word))
		moved += INSTRUCTION_SIZE;
	if (moved - routine->offset >= routine->size || !routine_decode(routine, moved, &instruction))
		return ENTRY_TOO_SMALL;
	if (!can_move(&instruction) ||
	    (instruction_may_fault(&instruction) && routine_expects_faults(survey, routine)))
		return ENTRY_UNMOVABLE;
	// An indirect branch past a landing pad would need one of its own.
	if (moved > routine->offset &&
	    (bitmap_get(&survey->called, moved) || instruction.word == BTI_J || instruction.word == BTI_JC))
		return ENTRY_BRANCH_TARGET;

	struct detour detour = { .start = routine->offset,
				 .end = moved + INSTRUCTION_SIZE,
				 .is_entry = true };
	detour.is_branch_target = bitmap_any(&survey->targets, detour.start, detour.end);
	layout_add_detour(layout, detour);
	return ENTRY_PATCHED;
}

static void rewrite_in_detour(struct layout *layout, uint32_t offset, enum rewrite_kind kind)
{
	if (!bitmap_get(&layout->claimed, offset))
		layout_add_detour(layout,
				  (struct detour){ .start = offset, .end = offset + INSTRUCTION_SIZE });
	layout_set_rewrite(layout, offset, kind);
}

void layout_add_entries(struct layout *layout, struct routine *const *routines, size_t count,
			uint8_t *results)
{
	guint first = layout->detours->len;
	for (size_t i = 0; i < count; i++)
		results[i] = place_entry(layout, routines[i]);

	// Afterwards, because a branch that has to move may be another routine's first instruction.
	for (guint i = first, end = layout->detours->len; i < end; i++) {
		struct detour entry = g_array_index(layout->detours, struct detour, i);
		if (!entry.is_branch_target)
			continue;
		const struct routine *routine = survey_routine_at(layout->survey, entry.start);
		FOR_EACH_JUMP_TO(jump, layout->survey, entry.start, entry.end)
		{
			if (!is_new_call(routine, jump))
				rewrite_in_detour(layout, jump->source, REWRITE_TO_COPY);
		}
	}
}

bool layout_add_real_return(struct layout *layout, const struct routine *routine)
{
	FOR_EACH_RETURN_LOAD(load, layout->survey, routine)
	{
		rewrite_in_detour(layout, load->offset, REWRITE_REAL_RETURN);
	}
	return !(routine->flags & ROUTINE_MOVES_RETURN);
}

bool layout_move_nop(struct layout *layout, uint32_t offset, unsigned size)
{
	layout_add_detour(layout, (struct detour){ .start = offset, .end = offset + size });
	return true;
}

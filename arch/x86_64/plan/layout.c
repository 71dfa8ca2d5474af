#include "plan/layout_tools.h"
#include "plan/probes.h"

#define SHORT_REACH 120
// How many instructions before the one in question a detour may start.
#define MAX_LOOK_BACK 4

struct rewrite {
	uint32_t offset;
	enum rewrite_kind kind;
};

// Changes that are made together or not at all.
struct attempt {
	struct layout *layout;
	guint first_detour;
	GArray *rewrites;
};

static void attempt_rewrite(struct attempt *attempt, uint32_t offset, enum rewrite_kind kind)
{
	struct rewrite rewrite = { offset, kind };
	if (!attempt->rewrites)
		attempt->rewrites = g_array_new(false, false, sizeof(rewrite));
	g_array_append_val(attempt->rewrites, rewrite);
}

static bool attempt_finish(struct attempt *attempt, bool keep)
{
	struct layout *layout = attempt->layout;
	for (guint i = 0; keep && attempt->rewrites && i < attempt->rewrites->len; i++) {
		const struct rewrite *rewrite = &g_array_index(attempt->rewrites, struct rewrite, i);
		layout_set_rewrite(layout, rewrite->offset, rewrite->kind);
	}
	for (guint i = attempt->first_detour; !keep && i < layout->detours->len; i++) {
		const struct detour *detour = &g_array_index(layout->detours, struct detour, i);
		bitmap_fill(&layout->claimed, detour->start, detour->end, false);
	}
	if (!keep)
		g_array_set_size(layout->detours, attempt->first_detour);
	g_clear_pointer(&attempt->rewrites, g_array_unref);
	return keep;
}

// Finds the end of the instructions from `start` that reach at least to `reach`, if they can all move.
// Direct jumps between them are the caller's business.
static enum entry_result cover(const struct layout *layout, const struct routine *routine, uint32_t start,
			       uint32_t reach, uint32_t *end)
{
	const struct survey *survey = layout->survey;
	bool falls_through = true;
	struct instruction instruction;
	for (*end = start; *end < reach; *end += instruction.size) {
		if (*end >= routine->offset + routine->size + routine->padding ||
		    !routine_decode(routine, *end, &instruction))
			return ENTRY_TOO_SMALL;
		if (*end > start && (bitmap_get(&survey->pinned, *end) || bitmap_get(&survey->called, *end)))
			return ENTRY_BRANCH_TARGET;
		// Code that nothing visibly leads to is a landing pad, or in a table that we missed.
		bool is_reached = falls_through || bitmap_get(&survey->targets, *end);
		if (!is_reached && !instruction_is_padding(&instruction))
			return ENTRY_BRANCH_TARGET;
		// A moved call returns to its old place, so that has to be past the jump.
		bool is_call =
			instruction_is_call(&instruction) && layout_rewrite_at(layout, *end) != REWRITE_DROP;
		if (is_call && *end + instruction.size < reach)
			return ENTRY_BRANCH_TARGET;
		if (instruction.flow == FLOW_COUNTED || (is_call && instruction.base == BASE_RSP) ||
		    (is_reached && instruction.effect == EFFECT_TRAP) ||
		    (instruction_may_fault(&instruction) && routine_expects_faults(survey, routine)) ||
		    bitmap_any(&survey->targets, *end + 1, *end + instruction.size))
			return ENTRY_UNMOVABLE;
		falls_through = is_reached && !instruction_ends_flow(&instruction);
	}
	return bitmap_any(&layout->claimed, start, *end) ? ENTRY_BRANCH_TARGET : ENTRY_PATCHED;
}

// Makes a detour of at least `size` bytes that holds the instruction at `offset`. Gives its start, or 0.
static uint32_t detour_around(struct layout *layout, const struct routine *routine, uint32_t offset,
			      unsigned size)
{
	uint32_t starts[MAX_LOOK_BACK + 1] = { 0 };
	struct instruction instruction;
	for (uint32_t at = routine->offset; at <= offset && routine_decode(routine, at, &instruction);
	     at += instruction.size) {
		memmove(starts + 1, starts, MAX_LOOK_BACK * sizeof(*starts));
		starts[0] = at;
	}
	for (unsigned back = 0; starts[0] == offset && back <= MAX_LOOK_BACK && starts[back]; back++) {
		uint32_t start = starts[back], end;
		if (cover(layout, routine, start, MAX(start + size, offset + 1), &end) == ENTRY_PATCHED &&
		    !bitmap_any(&layout->survey->targets, start + 1, end)) {
			layout_add_detour(layout, (struct detour){ .start = start, .end = end });
			return start;
		}
	}
	return 0;
}

// A short branch cannot reach a stub, so it has to move.
static bool redirect_branch(struct attempt *attempt, uint32_t source, enum rewrite_kind kind)
{
	struct layout *layout = attempt->layout;
	const struct routine *routine = survey_routine_at(layout->survey, source);
	struct instruction instruction;
	if (!routine || !routine_decode(routine, source, &instruction) || instruction.flow == FLOW_COUNTED)
		return false;
	attempt_rewrite(attempt, source, kind);
	return (instruction.relative_size == 4 && instruction.size <= 7) ||
	       bitmap_get(&layout->claimed, source) || detour_around(layout, routine, source, JUMP_SIZE);
}

// On failure `*blocker` may name a branch that would do no harm if it moved with the entry.
static enum entry_result try_entry(struct layout *layout, const struct routine *routine, uint32_t reach,
				   uint32_t *blocker)
{
	const struct survey *survey = layout->survey;
	struct detour detour = { .start = routine->offset, .is_entry = true };
	enum entry_result result = cover(layout, routine, detour.start, reach, &detour.end);
	if (result != ENTRY_PATCHED)
		return result;
	if (bitmap_any(&survey->targets, detour.start + MIN(routine->size, ENTRY_WINDOW), detour.end))
		return ENTRY_BRANCH_TARGET;

	struct attempt attempt = { .layout = layout, .first_detour = layout->detours->len };
	detour.is_branch_target = bitmap_any(&survey->targets, detour.start, detour.end);
	layout_add_detour(layout, detour);
	if (detour.is_branch_target) {
		FOR_EACH_JUMP_TO(jump, survey, detour.start, detour.end)
		{
			if (!is_new_call(routine, jump) &&
			    !redirect_branch(&attempt, jump->source, REWRITE_TO_COPY)) {
				*blocker = jump->source;
				attempt_finish(&attempt, false);
				return ENTRY_BRANCH_TARGET;
			}
		}
	}
	attempt_finish(&attempt, true);
	return ENTRY_PATCHED;
}

static enum entry_result place_entry(struct layout *layout, const struct routine *routine, unsigned size)
{
	for (uint32_t reach = routine->offset + size;;) {
		uint32_t blocker = 0;
		enum entry_result result = try_entry(layout, routine, reach, &blocker);
		if (result == ENTRY_PATCHED || blocker < reach || blocker >= routine->offset + ENTRY_WINDOW)
			return result;
		reach = blocker + 1;
	}
}

static bool is_in_short_reach(uint32_t from, uint32_t island)
{
	return island + SHORT_REACH >= from && island <= from + SHORT_REACH;
}

static uint32_t island_in_padding(struct layout *layout, uint32_t from, const struct routine *host)
{
	uint32_t start = host->offset + host->size, end = start + host->padding;
	if (bitmap_any(&layout->survey->targets, start, end))
		return 0;
	for (uint32_t at = start; at + JUMP_SIZE <= end; at++) {
		if (is_in_short_reach(from, at) && !bitmap_any(&layout->claimed, at, at + JUMP_SIZE)) {
			bitmap_fill(&layout->claimed, at, at + JUMP_SIZE, true);
			return at;
		}
	}
	return 0;
}

// A detour twice as long as it needs to be leaves room for one more jump.
static uint32_t island_in_code(struct layout *layout, uint32_t from, const struct routine *host)
{
	struct instruction instruction;
	if (host->flags & (ROUTINE_UNDECODABLE | ROUTINE_NOT_CALLED) ||
	    !(host->flags & ROUTINE_HAS_FRAME_ENTRY))
		return 0;
	for (uint32_t at = host->offset; at < host->offset + host->size && at < from + SHORT_REACH &&
					 routine_decode(host, at, &instruction);
	     at += instruction.size) {
		uint32_t end;
		if (at > host->offset && is_in_short_reach(from, at + JUMP_SIZE) &&
		    cover(layout, host, at, at + 2 * JUMP_SIZE, &end) == ENTRY_PATCHED &&
		    !bitmap_any(&layout->survey->targets, at + 1, end)) {
			layout_add_detour(layout, (struct detour){ .start = at, .end = end });
			return at + JUMP_SIZE;
		}
	}
	return 0;
}

static uint32_t find_island(struct layout *layout, const struct routine *routine, uint32_t from)
{
	const struct routine *all = (const void *)layout->survey->routines->data, *first = routine,
			     *last = routine;
	while (first > all && first->offset + SHORT_REACH > from)
		first--;
	while (last + 1 < all + layout->survey->routines->len && last[1].offset < from + SHORT_REACH)
		last++;
	uint32_t island = 0;
	for (const struct routine *host = first; !island && host <= last; host++)
		island = island_in_padding(layout, from, host);
	for (const struct routine *host = first; !island && host <= last; host++)
		island = island_in_code(layout, from, host);
	return island;
}

static bool place_short_entry(struct layout *layout, const struct routine *routine)
{
	// The entry's own bytes must not end up in the island's detour.
	uint32_t end;
	if (cover(layout, routine, routine->offset, routine->offset + SHORT_JUMP_SIZE, &end) != ENTRY_PATCHED)
		return false;
	bitmap_fill(&layout->claimed, routine->offset, end, true);
	uint32_t island = find_island(layout, routine, routine->offset);
	bitmap_fill(&layout->claimed, routine->offset, end, false);

	guint index = layout->detours->len;
	if (!island || place_entry(layout, routine, SHORT_JUMP_SIZE) != ENTRY_PATCHED)
		return false;
	g_array_index(layout->detours, struct detour, index).island = island;
	return true;
}

// For a function with no room at all. That sees every call only if nothing has its address.
static bool redirect_callers(struct layout *layout, const struct routine *routine, const GArray *callers)
{
	const struct survey *survey = layout->survey;
	if ((routine->flags & ROUTINE_EXPORTED) || bitmap_get(&survey->pinned, routine->offset))
		return false;
	struct attempt attempt = { .layout = layout, .first_detour = layout->detours->len };
	layout_add_detour(
		layout,
		(struct detour){ .start = routine->offset, .end = routine->offset, .is_entry = true });
	bool succeeded = true;
	for (guint i = 0; succeeded && i < callers->len; i++)
		succeeded = redirect_branch(&attempt, g_array_index(callers, uint32_t, i), REWRITE_TO_ENTRY);
	FOR_EACH_JUMP_TO(jump, survey, routine->offset, routine->offset + 1)
	if (succeeded && is_new_call(routine, jump))
		succeeded = redirect_branch(&attempt, jump->source, REWRITE_TO_ENTRY);
	return attempt_finish(&attempt, succeeded);
}

static void redirect_callers_of_rest(struct layout *layout, struct routine *const *routines, size_t count,
				     uint8_t *results)
{
	const struct survey *survey = layout->survey;
	g_autoptr(GHashTable) callers =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	for (size_t i = 0; i < count; i++)
		if (results[i] != ENTRY_PATCHED)
			g_hash_table_insert(callers, GUINT_TO_POINTER(routines[i]->offset),
					    g_array_new(false, false, sizeof(uint32_t)));
	for (guint i = 0; g_hash_table_size(callers) && i < survey->calls->len; i++) {
		const struct branch *call = &g_array_index(survey->calls, struct branch, i);
		GArray *list = bitmap_get(&layout->claimed, call->target)
				       ? NULL
				       : g_hash_table_lookup(callers, GUINT_TO_POINTER(call->target));
		if (list)
			g_array_append_val(list, call->source);
	}
	for (size_t i = 0; i < count; i++)
		if (results[i] != ENTRY_PATCHED && !bitmap_get(&layout->claimed, routines[i]->offset) &&
		    redirect_callers(layout, routines[i],
				     g_hash_table_lookup(callers, GUINT_TO_POINTER(routines[i]->offset))))
			results[i] = ENTRY_PATCHED;
}

// Each way is tried on all routines before the next, which takes bytes that are not the routine's own.
void layout_add_entries(struct layout *layout, struct routine *const *routines, size_t count,
			uint8_t *results)
{
	for (size_t i = 0; i < count; i++)
		results[i] = place_entry(layout, routines[i], JUMP_SIZE);
	for (size_t i = 0; i < count; i++)
		if (results[i] != ENTRY_PATCHED && place_short_entry(layout, routines[i]))
			results[i] = ENTRY_PATCHED;
	redirect_callers_of_rest(layout, routines, count, results);
}

bool layout_add_real_return(struct layout *layout, const struct routine *routine)
{
	bool is_certain = !(routine->flags & (ROUTINE_USES_RETURN | ROUTINE_MOVES_RETURN));
	FOR_EACH_RETURN_LOAD(load, layout->survey, routine)
	{
		if (bitmap_get(&layout->claimed, load->offset) ||
		    detour_around(layout, routine, load->offset, JUMP_SIZE))
			layout_set_rewrite(layout, load->offset, REWRITE_REAL_RETURN);
		else if (load->is_certain)
			is_certain = false;
	}
	return is_certain;
}

// Where the only way to an instruction is through a detour, that can take it along.
static bool extend_detour(struct layout *layout, uint32_t offset, uint32_t end)
{
	const struct survey *survey = layout->survey;
	if (bitmap_get(&survey->targets, offset) || bitmap_get(&survey->pinned, offset) ||
	    bitmap_get(&survey->called, offset))
		return false;
	for (guint i = 0; i < layout->detours->len; i++) {
		struct detour *detour = &g_array_index(layout->detours, struct detour, i);
		struct instruction last = { .flow = FLOW_STOP };
		for (uint32_t at = detour->start;
		     detour->end == offset && at < offset && survey_decode(survey, at, &last);)
			at += last.size;
		if (last.flow == FLOW_NEXT || last.flow == FLOW_BRANCH) {
			bitmap_fill(&layout->claimed, offset, end, true);
			detour->end = end;
			return true;
		}
	}
	return false;
}

static bool redirect_to_copy(struct attempt *attempt, uint32_t source)
{
	struct instruction instruction;
	if (!bitmap_get(&attempt->layout->claimed, source) &&
	    survey_decode(attempt->layout->survey, source, &instruction) && instruction.flow != FLOW_COUNTED)
		extend_detour(attempt->layout, source, source + instruction.size);
	return redirect_branch(attempt, source, REWRITE_TO_COPY);
}

// Sends each jump between the detour's instructions to their copies.
static bool redirect_jumps_into(struct attempt *attempt, const struct routine *routine,
				const struct detour *detour)
{
	FOR_EACH_JUMP_TO(jump, attempt->layout->survey, detour->start + 1, detour->end)
	{
		if (!redirect_to_copy(attempt, jump->source))
			return false;
	}
	struct instruction instruction;
	for (uint32_t at = routine->offset;
	     at < routine->offset + routine->size && routine_decode(routine, at, &instruction);
	     at += instruction.size) {
		uint32_t target = instruction_target(&instruction, at);
		if (instruction.relative_size && target > detour->start && target < detour->end &&
		    !redirect_to_copy(attempt, at))
			return false;
	}
	return true;
}

static bool detour_from(struct layout *layout, const struct routine *routine, uint32_t start, unsigned size)
{
	struct detour detour = { .start = start, .is_branch_target = true };
	if (cover(layout, routine, start, start + size, &detour.end) != ENTRY_PATCHED)
		return false;
	struct attempt attempt = { .layout = layout, .first_detour = layout->detours->len };
	layout_add_detour(layout, detour);
	bool succeeded = redirect_jumps_into(&attempt, routine, &detour);
	uint32_t island = succeeded && size < JUMP_SIZE ? find_island(layout, routine, start) : 0;
	g_array_index(layout->detours, struct detour, attempt.first_detour).island = island;
	return attempt_finish(&attempt, succeeded && (island || size == JUMP_SIZE));
}

bool layout_move_nop(struct layout *layout, uint32_t offset, unsigned size)
{
	if (size >= JUMP_SIZE) {
		layout_add_detour(layout, (struct detour){ .start = offset, .end = offset + size });
		return true;
	}
	const struct routine *routine = survey_routine_at(layout->survey, offset);
	if (!routine || (routine->flags & ROUTINE_UNDECODABLE))
		return false;
	return extend_detour(layout, offset, offset + size) ||
	       detour_around(layout, routine, offset, JUMP_SIZE) ||
	       detour_from(layout, routine, offset, JUMP_SIZE) ||
	       detour_from(layout, routine, offset, SHORT_JUMP_SIZE);
}

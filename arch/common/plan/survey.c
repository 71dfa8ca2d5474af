#include "plan/survey.h"

#include <elf.h>
#include <string.h>

#include "abi/bisect.h"
#include "plan/scan.h"

#define MAX_PADDING 64
#define MAX_TAIL_CALL_DEPTH 3

bool is_profiler_name(const char *name)
{
	return !strcmp(name, "mcount") || !strcmp(name, "_mcount") || !strcmp(name, "__fentry__");
}

struct survey *survey_create(struct elf_file *file, struct eh_frame *frames)
{
	struct survey *survey = g_new(struct survey, 1);
	*survey = (struct survey){ .file = file,
				   .frames = frames,
				   .low = elf_file_facts(file)->low,
				   .routines = g_array_new(false, false, sizeof(struct routine)),
				   .jumps = g_array_new(false, false, sizeof(struct branch)),
				   .calls = g_array_new(false, false, sizeof(struct branch)),
				   .import_uses = g_array_new(false, false, sizeof(struct import_use)),
				   .profiler_calls = g_array_new(false, false, sizeof(uint32_t)),
				   .return_loads = g_array_new(false, false, sizeof(struct return_load)) };
	return survey;
}

void survey_create_bitmaps(struct survey *survey, uint32_t start, uint32_t end)
{
	survey->targets = bitmap_create(start, end);
	survey->called = bitmap_create(start, end);
	survey->pinned = bitmap_create(start, end);
}

void survey_destroy(struct survey *survey)
{
	if (!survey)
		return;
	g_array_unref(survey->routines);
	g_array_unref(survey->jumps);
	g_array_unref(survey->calls);
	g_array_unref(survey->import_uses);
	g_array_unref(survey->profiler_calls);
	g_array_unref(survey->return_loads);
	g_free(survey->targets.bits);
	g_free(survey->called.bits);
	g_free(survey->pinned.bits);
	g_free(survey);
}

static bool is_code(const struct elf_facts *facts, uint64_t address)
{
	for (size_t i = 0; i < facts->segment_count; i++)
		if (address - facts->segments[i].range.address < facts->segments[i].range.size)
			return facts->segments[i].flags & PF_X;
	return false;
}

void survey_add_routine(struct survey *survey, uint64_t address, uint64_t size, unsigned flags)
{
	struct elf_range code = elf_file_bytes_at(survey->file, address);
	if (!size || !is_code(elf_file_facts(survey->file), address) ||
	    address - survey->low + code.size > INT32_MAX)
		return;
	struct routine routine = { .code = code.bytes,
				   .offset = address - survey->low,
				   .size = MIN(size, code.size),
				   .available = code.size,
				   .flags = flags };
	g_array_append_val(survey->routines, routine);
}

struct routine *survey_routine_at(const struct survey *survey, uint32_t offset)
{
	struct routine *routines = (void *)survey->routines->data;
	size_t count = BISECT(i, survey->routines->len, routines[i].offset <= offset);
	struct routine *last = count ? &routines[count - 1] : NULL;
	return last && offset - last->offset < last->size ? last : NULL;
}

const uint8_t *survey_decode(const struct survey *survey, uint32_t offset, struct instruction *ret)
{
	struct elf_range code = elf_file_bytes_at(survey->file, survey->low + offset);
	return code.size && instruction_decode(code.bytes, code.size, ret) ? code.bytes : NULL;
}

// For arrays of structs whose key is the uint32_t at `key_position`.
static gint compare_keys(gconstpointer left, gconstpointer right, gpointer key_position)
{
	uint32_t a = G_STRUCT_MEMBER(uint32_t, left, GPOINTER_TO_SIZE(key_position));
	uint32_t b = G_STRUCT_MEMBER(uint32_t, right, GPOINTER_TO_SIZE(key_position));
	return (a > b) - (a < b);
}

#define SORT_BY(array, type, key) \
	g_array_sort_with_data(array, compare_keys, GSIZE_TO_POINTER(offsetof(type, key)))

// Where symbols overlap, each routine ends where the next starts. `padding` is set to its upper bound.
static void arrange_routines(struct survey *survey, bool is_complete)
{
	if (!is_complete)
		SORT_BY(survey->routines, struct routine, offset);
	struct routine *routines = (void *)survey->routines->data;
	guint count = 0;
	for (guint i = 0; i < survey->routines->len; i++)
		if (!count || routines[i].offset > routines[count - 1].offset)
			routines[count++] = routines[i];
	g_array_set_size(survey->routines, count);

	for (guint i = 0; i < count; i++) {
		uint32_t room = i + 1 < count ? routines[i + 1].offset - routines[i].offset : UINT32_MAX;
		routines[i].size = MIN(routines[i].size, room);
		// Past the next boundary may be a function that the survey does not know.
		uint32_t to_boundary =
			-(routines[i].offset + routines[i].size) % (is_complete ? MAX_PADDING : 16);
		routines[i].padding = MIN(room - routines[i].size, to_boundary);
	}
}

static void pin_relocated_pointers(struct survey *survey)
{
	size_t count;
	const uint64_t *pointers = elf_file_relocated_pointers(survey->file, &count);
	for (size_t i = 0; i < count; i++)
		bitmap_set(&survey->pinned, pointers[i] - survey->low);
}

static bool may_be_fragment(const struct survey *survey, const struct routine *routine)
{
	return routine && (routine->flags & (ROUTINE_UNNAMED | ROUTINE_FRAGMENT)) == ROUTINE_UNNAMED &&
	       !bitmap_get(&survey->called, routine->offset) && !bitmap_get(&survey->pinned, routine->offset);
}

// The cold part of a function with no frame starts like a function. It gives itself away by how it is
// entered and left. A hook there would overwrite the red zone that it shares with its function.
static void find_fragments(struct scan *scan)
{
	struct survey *survey = scan->survey;
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	for (guint i = 0; i < survey->jumps->len; i++) {
		const struct branch *jump = &g_array_index(survey->jumps, struct branch, i);
		struct routine *to = survey_routine_at(survey, jump->target);
		if (!to || jump->source - to->offset < to->size)
			continue;
		struct routine *from = survey_routine_at(survey, jump->source);
		struct instruction instruction;
		if (!from || ((from->flags | to->flags) & ROUTINE_FRAGMENT) ||
		    !routine_decode(from, jump->source, &instruction))
			continue;
		bool is_interior = jump->target != to->offset;
		bool is_dead_end = instruction.flow == FLOW_BRANCH && !(to->flags & ROUTINE_LEAVES);
		if (is_interior && may_be_fragment(survey, from))
			g_ptr_array_add(found, from);
		if ((is_interior || is_dead_end || (from->flags & to->flags & ROUTINE_USES_RED_ZONE)) &&
		    may_be_fragment(survey, to))
			g_ptr_array_add(found, to);
	}
	for (guint i = 0; i < survey->routines->len; i++) {
		struct routine *routine = &g_array_index(survey->routines, struct routine, i);
		if (may_be_fragment(survey, routine) && bitmap_get(&scan->table_targets, routine->offset) &&
		    (!bitmap_get(&survey->targets, routine->offset) || !(routine->flags & ROUTINE_LEAVES)))
			g_ptr_array_add(found, routine);
	}
	for (guint i = 0; i < found->len; i++)
		((struct routine *)found->pdata[i])->flags |= ROUTINE_FRAGMENT;
}

// What is only ever jumped to may be one more part of a function whose variables are in the red zone. So may
// whatever that leads to in turn.
static void doubt_jump_targets(const struct survey *survey)
{
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (guint i = 0; i < survey->jumps->len; i++) {
			const struct branch *jump = &g_array_index(survey->jumps, struct branch, i);
			struct routine *to = bitmap_get(&survey->called, jump->target)
						     ? NULL
						     : survey_routine_at(survey, jump->target);
			const struct routine *from =
				may_be_fragment(survey, to) ? survey_routine_at(survey, jump->source) : NULL;
			if (!from || from == to ||
			    !(from->flags & (ROUTINE_USES_RED_ZONE | ROUTINE_OWN_CONVENTION)) ||
			    (to->flags & ROUTINE_OWN_CONVENTION))
				continue;
			to->flags |= ROUTINE_OWN_CONVENTION;
			has_changed = true;
		}
	}
}

// Hand-written code may pass values in the flags, or below the stack pointer.
static void find_own_conventions(const struct scan *scan)
{
	const struct survey *survey = scan->survey;
	for (guint i = 0; i < scan->flag_uses->len; i++) {
		const struct flag_use *use = &g_array_index(scan->flag_uses, struct flag_use, i);
		struct routine *routine = survey_routine_at(survey, use->routine);
		if (routine && !bitmap_any(&survey->targets, use->start, use->end) &&
		    !bitmap_any(&survey->pinned, use->start, use->end))
			routine->flags |=
				may_be_fragment(survey, routine) ? ROUTINE_FRAGMENT : ROUTINE_OWN_CONVENTION;
	}
	for (guint i = 0; i < survey->jumps->len; i++) {
		const struct branch *jump = &g_array_index(survey->jumps, struct branch, i);
		const struct routine *from = survey_routine_at(survey, jump->source);
		if (!from || !(from->flags & (ROUTINE_OWN_CONVENTION | ROUTINE_USES_RED_ZONE)) ||
		    (from->flags & ROUTINE_FRAGMENT))
			continue;
		struct routine *to = survey_routine_at(survey, jump->target);
		if (to && to != from &&
		    ((from->flags & ROUTINE_OWN_CONVENTION) || (to->flags & ROUTINE_READS_RED_ZONE)))
			to->flags |= ROUTINE_OWN_CONVENTION;
	}
}

void survey_run(struct survey *survey, bool is_complete, bool finds_imports)
{
	arrange_routines(survey, is_complete);
	struct routine *routines = (void *)survey->routines->data;
	guint count = survey->routines->len;
	uint32_t start = count ? routines[0].offset : 0;
	uint32_t end = count ? routines[count - 1].offset + routines[count - 1].size + MAX_PADDING : 0;
	survey_create_bitmaps(survey, start, end);

	g_autoptr(GArray) flag_uses = g_array_new(false, false, sizeof(struct flag_use));
	struct scan scan = { .survey = survey,
			     .has_absolute_addresses = !elf_file_facts(survey->file)->is_position_independent,
			     .windows = bitmap_create(start, end),
			     .table_targets = bitmap_create(start, end),
			     .flag_uses = flag_uses };
	if (finds_imports) {
		scan.imports = elf_file_imports(survey->file, &scan.import_count);
		scan_plt(&scan);
	}
	if (is_complete)
		pin_relocated_pointers(survey);
	for (guint i = 0; i < count; i++)
		bitmap_fill(&scan.windows, routines[i].offset,
			    routines[i].offset + MIN(routines[i].size, ENTRY_WINDOW), true);
	scan_all_routines(&scan, is_complete);

	SORT_BY(survey->jumps, struct branch, target);
	SORT_BY(survey->return_loads, struct return_load, offset);
	find_fragments(&scan);
	find_own_conventions(&scan);
	doubt_jump_targets(survey);
	g_free(scan.windows.bits);
	g_free(scan.table_targets.bits);
}

bool function_uses_return_address(struct elf_file *file, struct eh_frame *frames, uint64_t address)
{
	g_autoptr(GArray) pending = g_array_new(false, false, sizeof(uint64_t));
	g_array_append_val(pending, address);
	for (guint next = 0, depth = 0, level_end = 1; next < pending->len && depth <= MAX_TAIL_CALL_DEPTH;) {
		struct frame_entry entry;
		address = g_array_index(pending, uint64_t, next++);
		if (eh_frame_find(frames, address, &entry) && entry.address == address) {
			scoped(survey) survey = survey_create(file, frames);
			survey_add_routine(survey, address, entry.size, 0);
			survey_run(survey, false, false);
			const struct routine *routine = survey_routine_at(survey, address - survey->low);
			if (routine && (routine->flags &
					(ROUTINE_LOADS_RETURN | ROUTINE_USES_RETURN | ROUTINE_MOVES_RETURN)))
				return true;
			for (guint i = 0; i < survey->jumps->len; i++) {
				uint64_t target =
					survey->low + g_array_index(survey->jumps, struct branch, i).target;
				if (target - address >= entry.size &&
				    target != g_array_index(pending, uint64_t, pending->len - 1))
					g_array_append_val(pending, target);
			}
		}
		if (next == level_end) {
			depth++;
			level_end = pending->len;
		}
	}
	return false;
}

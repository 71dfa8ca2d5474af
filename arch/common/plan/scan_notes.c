// Enters what a scan finds in the survey.
#include <string.h>

#include "abi/bisect.h"
#include "plan/scan.h"

long scan_find_import(const struct scan *scan, uint32_t offset)
{
	uint64_t slot = scan->survey->low + offset;
	size_t count = scan->import_count;
	if (!count || slot < scan->imports[0].slot || slot > scan->imports[count - 1].slot)
		return -1;
	size_t found = BISECT(i, count, scan->imports[i].slot < slot);
	return scan->imports[found].slot == slot && !scan->imports[found].is_data ? (long)found : -1;
}

void scan_note_plt_entry(struct scan *scan, uint32_t offset, uint32_t entry, long import)
{
	const char *name = scan->imports[import].name;
	if (is_profiler_name(name)) {
		memmove(scan->profiler_entries + 1, scan->profiler_entries, 2 * sizeof(entry));
		scan->profiler_entries[0] = entry;
	} else if (!strcmp(name, EXPLICIT_HOOK_NAME)) {
		scan->explicit_entry = entry;
	}
	struct import_use use = { .offset = offset, .import = import, .entry = entry, .kind = USE_PLT };
	g_array_append_val(scan->survey->import_uses, use);
}

static void note_profiler_call(struct scan *scan, struct routine *routine, uint32_t offset)
{
	routine->flags |= ROUTINE_PROFILED;
	g_array_append_val(scan->survey->profiler_calls, offset);
}

void scan_note_branch(struct scan *scan, struct routine *routine, uint32_t offset,
		      const struct instruction *instruction)
{
	struct survey *survey = scan->survey;
	struct branch branch = { offset, instruction_target(instruction, offset) };
	if (instruction->flow != FLOW_CALL) {
		bool leaves = branch.target - routine->offset >= routine->size;
		routine->flags |= leaves ? ROUTINE_LEAVES : 0;
		bitmap_set(&survey->targets, branch.target);
		if (leaves || bitmap_get(&scan->windows, branch.target))
			g_array_append_val(survey->jumps, branch);
	} else if (branch.target == scan->profiler_entries[0] || branch.target == scan->profiler_entries[1] ||
		   branch.target == scan->profiler_entries[2]) {
		note_profiler_call(scan, routine, offset);
	} else if (branch.target == scan->explicit_entry) {
		routine->flags |= ROUTINE_EXPLICIT;
	} else {
		bitmap_set(&survey->called, branch.target);
		g_array_append_val(survey->calls, branch);
	}
}

bool scan_note_instrumentation(struct scan *scan, struct routine *routine, uint32_t offset, long import,
			       bool is_call)
{
	const char *name = scan->imports[import].name;
	if (!strcmp(name, EXPLICIT_HOOK_NAME))
		routine->flags |= ROUTINE_EXPLICIT;
	if (!is_call || !is_profiler_name(name))
		return false;
	note_profiler_call(scan, routine, offset);
	return true;
}

guint scan_start_rows(struct scan *scan, struct routine *routine, struct frame_row *row)
{
	struct survey *survey = scan->survey;
	const struct frame_row called = *row;
	uint64_t address = survey->low + routine->offset;
	struct frame_entry entry;
	if (!eh_frame_find(survey->frames, address, &entry) ||
	    !eh_frame_rows(survey->frames, &entry, scan->rows)) {
		g_array_set_size(scan->rows, 0);
		return 0;
	}
	guint next = 0;
	while (next < scan->rows->len && g_array_index(scan->rows, struct frame_row, next).address <= address)
		*row = g_array_index(scan->rows, struct frame_row, next++);

	routine->flags |= ROUTINE_HAS_FRAME_ENTRY;
	if (row->is_signal_frame || (called.return_offset && row->return_offset != called.return_offset))
		routine->flags |= ROUTINE_NOT_CALLED;
	else if (row->cfa_register != called.cfa_register || row->cfa_offset != called.cfa_offset)
		routine->flags |= routine->flags & ROUTINE_UNNAMED ? ROUTINE_FRAGMENT : ROUTINE_NOT_CALLED;
	return next;
}

void scan_note_frame_walk(struct scan *scan, struct routine *routine)
{
	// An unwinder installs a new return address, and has to see the same frames in both of its passes.
	if ((routine->flags & ROUTINE_MOVES_RETURN) || !scan->walks->len || scan->walks->len > MAX_WALK_LOADS)
		return;
	routine->flags |= ROUTINE_LOADS_RETURN;
	for (guint i = 0; i < scan->walks->len; i++) {
		struct return_load load = { .offset = g_array_index(scan->walks, uint32_t, i) };
		g_array_append_val(scan->survey->return_loads, load);
	}
}

// Scans a large file on several processors, since its program waits meanwhile. Each takes a run of the
// routines and notes what it finds in a survey of its own.
#include <string.h>

#include "abi/bisect.h"
#include "plan/scan.h"
#include "utils/parallel.h"

#define MIN_PART_SIZE (128 << 10)
#define MAX_PARTS 8

struct parts {
	const struct survey *survey;
	bool finds_pointers;
	unsigned count;
	struct scan scans[MAX_PARTS];
};

// Without relocations, any aligned word may be a pointer.
static void pin_plain_pointers(struct survey *survey, unsigned part, unsigned part_count)
{
	const struct elf_facts *facts = elf_file_facts(survey->file);
	struct bitmap pinned = survey->pinned;
	for (size_t i = 0; i < facts->segment_count; i++) {
		struct elf_range range = facts->segments[i].range;
		uint64_t skipped = MIN(-range.address % sizeof(uint64_t), range.size);
		uint64_t count = (range.size - skipped) / sizeof(uint64_t),
			 end = count * (part + 1) / part_count;
		for (uint64_t at = count * part / part_count, low = survey->low, word; at < end; at++) {
			memcpy(&word, range.bytes + skipped + at * sizeof(word), sizeof(word));
			bitmap_set(&pinned, word - low);
		}
	}
}

static size_t first_routine(const struct parts *parts, unsigned part)
{
	const struct survey *survey = parts->survey;
	const struct routine *routines = (const void *)survey->routines->data;
	uint32_t start = survey->pinned.start + (uint64_t)survey->pinned.size * part / parts->count;
	return BISECT(i, survey->routines->len, routines[i].offset < start);
}

static void scan_part(void *context, unsigned part)
{
	struct parts *parts = context;
	g_autoptr(GArray) rows = g_array_new(false, false, sizeof(struct frame_row));
	g_autoptr(GArray) tables = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GArray) walks = g_array_new(false, false, sizeof(uint32_t));
	struct scan scan = parts->scans[part];
	scan.rows = rows;
	scan.tables = tables;
	scan.walks = walks;
	for (size_t i = first_routine(parts, part), end = first_routine(parts, part + 1); i < end; i++)
		scan_routine(&scan, &g_array_index(parts->survey->routines, struct routine, i));
	if (parts->finds_pointers)
		pin_plain_pointers(scan.survey, part, parts->count);
}

static struct scan branch_off(const struct scan *whole)
{
	uint32_t start = whole->windows.start, end = start + whole->windows.size;
	struct scan part = *whole;
	part.survey = survey_create(whole->survey->file, whole->survey->frames);
	survey_create_bitmaps(part.survey, start, end);
	part.table_targets = bitmap_create(start, end);
	part.flag_uses = g_array_new(false, false, sizeof(struct flag_use));
	return part;
}

static void append_all(GArray *to, const GArray *from)
{
	g_array_append_vals(to, from->data, from->len);
}

static void merge(struct scan *whole, struct scan *part)
{
	struct survey *to = whole->survey;
	scoped(survey) from = part->survey;
	g_autoptr(GArray) flag_uses = part->flag_uses;
	append_all(to->jumps, from->jumps);
	append_all(to->calls, from->calls);
	append_all(to->import_uses, from->import_uses);
	append_all(to->profiler_calls, from->profiler_calls);
	append_all(to->return_loads, from->return_loads);
	append_all(whole->flag_uses, flag_uses);
	bitmap_add(&to->targets, &from->targets);
	bitmap_add(&to->called, &from->called);
	bitmap_add(&to->pinned, &from->pinned);
	bitmap_add(&whole->table_targets, &part->table_targets);
	g_free(part->table_targets.bits);
}

void scan_all_routines(struct scan *scan, bool is_complete)
{
	struct parts parts = { .survey = scan->survey,
			       .finds_pointers = is_complete && scan->has_absolute_addresses,
			       .count = 1,
			       .scans = { *scan } };
	if (is_complete) {
		unsigned most = MIN(g_get_num_processors(), MAX_PARTS);
		parts.count = CLAMP(scan->windows.size / MIN_PART_SIZE, 1, most);
		// They are listed at their first use, which must not be on two threads.
		eh_frame_entries(scan->survey->frames, &(size_t){ 0 });
	}
	for (unsigned i = 1; i < parts.count; i++)
		parts.scans[i] = branch_off(scan);
	parallel_run(parts.count, scan_part, &parts);
	for (unsigned i = 1; i < parts.count; i++)
		merge(scan, &parts.scans[i]);
}

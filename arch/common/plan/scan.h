// The parts of a survey.
#pragma once

#include "plan/survey.h"

// An instruction reads the flags that `routine` got or gave, unless a jump leads in between `start` and
// `end`.
struct flag_use {
	uint32_t routine;
	uint32_t start, end;
};

// A function with more candidate loads than this uses its frame address for something else.
#define MAX_WALK_LOADS 16

struct scan {
	struct survey *survey;
	const struct elf_import *imports;
	size_t import_count;
	bool has_absolute_addresses;
	struct bitmap windows;                        // the first ENTRY_WINDOW bytes of each routine
	struct bitmap table_targets;                  // where a routine's jump table leads out of it
	uint32_t profiler_entries[3], explicit_entry; // in the PLT
	GArray *rows;
	GArray *flag_uses;
	GArray *tables; // uint32_t: what the routine in hand takes the address of
	GArray *walks;  // uint32_t: its loads that could follow a frame pointer
};

void survey_create_bitmaps(struct survey *survey, uint32_t start, uint32_t end);
// Also makes `rows`, `tables` and `walks`, for as long as it runs.
void scan_all_routines(struct scan *scan, bool is_complete);

// Each processor has its own of these two.
void scan_plt(struct scan *scan);
void scan_routine(struct scan *scan, struct routine *routine);

// The index of the function whose GOT slot is at this offset, or -1.
long scan_find_import(const struct scan *scan, uint32_t offset);
void scan_note_plt_entry(struct scan *scan, uint32_t offset, uint32_t entry, long import);
// For a direct jump or call.
void scan_note_branch(struct scan *scan, struct routine *routine, uint32_t offset,
		      const struct instruction *instruction);
// For a use of a GOT slot. True for a call of mcount, which is no use of an import.
bool scan_note_instrumentation(struct scan *scan, struct routine *routine, uint32_t offset, long import,
			       bool is_call);
// For a routine that reads its frame pointer: takes `walks` for loads of return addresses.
void scan_note_frame_walk(struct scan *scan, struct routine *routine);
// Loads `rows`. `*row` comes in as that of a function just called, and goes out as the routine's first.
// Gives the index of the next one.
guint scan_start_rows(struct scan *scan, struct routine *routine, struct frame_row *row);

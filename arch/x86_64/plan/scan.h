// The parts of a survey.
#pragma once

#include "plan/survey.h"

struct scan {
	struct survey *survey;
	const struct elf_import *imports;
	size_t import_count;
	bool has_absolute_addresses;
	struct bitmap windows;                        // the first ENTRY_WINDOW bytes of each routine
	struct bitmap table_targets;                  // where a routine's jump table leads out of it
	uint32_t profiler_entries[3], explicit_entry; // in the PLT
	GArray *rows;
	GArray *tables; // uint32_t: what the routine in hand takes the address of
	GArray *walks;  // uint32_t: its loads that could follow a frame pointer
};

void scan_plt(struct scan *scan);
void scan_routine(struct scan *scan, struct routine *routine);
// Whether the register that this instruction loads is used for nothing but to be called.
bool is_only_called(const struct routine *routine, uint32_t offset, const struct instruction *load);

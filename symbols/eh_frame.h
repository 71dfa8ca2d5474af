// .eh_frame: where functions are, even in a stripped file, and where each keeps its return address.
// The calls that take a const table may run on several threads at once.
#pragma once

#include "symbols/elf_file.h"

struct eh_frame;

struct frame_entry {
	uint64_t address;
	uint64_t size;
	uint64_t offset;   // of the FDE in the section
	bool has_handlers; // for exceptions
};

// From `address` until the next row, the frame's CFA is `cfa_register + cfa_offset`.
struct frame_row {
	uint64_t address;
	int32_t cfa_offset;
	int16_t cfa_register; // DWARF number; -1 for an expression
	// The return address is at CFA + return_offset. 0 if it is anywhere else, or undefined.
	int16_t return_offset;
	bool saves_registers; // some other register has a rule
	bool is_signal_frame;
};

// A file without the section gives an empty table. Cheap: nothing is parsed yet.
struct eh_frame *eh_frame_create(const struct elf_file *file);
void eh_frame_destroy(struct eh_frame *table);
DEFINE_SCOPED(eh_frame, eh_frame_destroy)

// Every entry, in address order.
const struct frame_entry *eh_frame_entries(struct eh_frame *table, size_t *count);
// The entry that covers `address`, through .eh_frame_hdr, without listing the others.
bool eh_frame_find(struct eh_frame *table, uint64_t address, struct frame_entry *ret);
// Replaces the contents of `rows` (of struct frame_row). False if the entry is malformed.
bool eh_frame_rows(const struct eh_frame *table, const struct frame_entry *entry, GArray *rows);

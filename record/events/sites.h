// The markers, SDT probes and profiled branches that an ELF file's notes describe.
#pragma once

#include "symbols/elf_file.h"

enum event_site_kind {
	SITE_SDT,
	SITE_GATE,   // the no-op that keeps a marker off
	SITE_MARKER, // where a marker that is on has its values
	SITE_BRANCH,
};

// Offsets count from the file's lowest address. Strings live as long as the file.
struct event_site {
	enum event_site_kind kind;
	uint32_t offset;
	uint32_t target;   // of a gate
	uint32_t variable; // a gate's is_wanted, or an SDT probe's semaphore; or 0
	const char *provider;
	const char *name; // of a branch: its function
	const char *text; // SDT operands, a marker's format, or a branch's unit
	const char *file;
	uint32_t line;
	uint32_t number; // these two as in uftrace_branch_note
	uint32_t branch_kind;
};

// Of struct event_site. Those that the linker dropped, or that make no sense, are left out.
GArray *event_sites_read(const struct elf_file *file);
// NULL unless the file holds a whole string there.
const char *event_string_at(const struct elf_file *file, uint64_t address);

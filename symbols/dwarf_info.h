// A file's DWARF, its own or from a separate debug file: functions by address, and source lines.
// Addresses are link-time addresses. One thread only.
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf_file.h"

struct dwarf_info;

// The file is relative to the directory where most of the module was compiled, if it is under that.
// It lives as long as the dwarf_info.
struct source_line {
	const char *file;
	uint32_t line;
};

// NULL if there is no DWARF. Reads all of it once. `file` has to outlive the result.
struct dwarf_info *dwarf_info_create(struct elf_file *file, const char *search_directory);
void dwarf_info_destroy(struct dwarf_info *info);
DEFINE_SCOPED(dwarf_info, dwarf_info_destroy)

// The directory that source files are relative to, or NULL.
const char *dwarf_info_directory(const struct dwarf_info *info);

// These accept a NULL `info`, and find nothing in it.
bool dwarf_info_function(const struct dwarf_info *info, uint64_t entry, Dwarf_Die *ret);
bool dwarf_info_type(const struct dwarf_info *info, const char *name, Dwarf_Die *ret); // enum or struct
// Where the function that covers `address` is defined.
bool dwarf_info_definition(struct dwarf_info *info, uint64_t address, struct source_line *ret);
// The line of the instruction at `address`. For a call site, pass the return address less one.
bool dwarf_info_line(struct dwarf_info *info, uint64_t address, struct source_line *ret);

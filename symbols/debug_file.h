// Where the symbols and DWARF of a stripped file went.
#pragma once

#include "symbols/elf_file.h"

// The separate debug file or unstripped copy, or NULL. `file` owns it, and only the first call
// searches: in `search_directory` (may be NULL), by build id, by .gnu_debuglink, and through
// debuginfod if DEBUGINFOD_URLS is set. A file from another build is never returned.
struct elf_file *debug_file_find(struct elf_file *file, const char *search_directory);

// The small symbol file packed into .gnu_debugdata, or NULL. The caller destroys it.
struct elf_file *debug_file_unpack_mini(const struct elf_file *file);

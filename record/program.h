// Whether a program can be traced, and what it needs for that.
#pragma once

#include <stdbool.h>

#include "symbols/elf_file.h"

#define LIBRARY_NAME "libmcount.so"

// Tries `name` as a path, and then on PATH. The caller frees `*ret`.
struct error *program_find(const char *name, char **ret);
// Opens the executable that would run: a script's interpreter. Fails, with the cause, if the loader
// would not load libmcount into it. `root` and `directory` are where absolute and relative paths start.
struct error *program_open(const char *root, const char *directory, const char *path, struct elf_file **ret);
// The LD_PRELOAD entry for an environment that has `preload` (may be NULL) in that variable.
char *program_preload_entry(const struct elf_file *program, const char *library, const char *preload);

// Built with -pg or -finstrument-functions.
bool file_is_instrumented(struct elf_file *file);
// Finds libmcount in `directory`; if that is NULL, beside this program or where it is installed.
struct error *library_find(const char *directory, char **ret);

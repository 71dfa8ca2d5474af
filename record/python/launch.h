// Whether a command is a Python program, and whether its interpreter can be traced.
#pragma once

#include "record/job.h"
#include "symbols/elf_file.h"

// As --python says; by default, for a script whose #! line names Python, and for an interpreter unless the
// options ask for its own functions.
bool python_is_wanted(const struct job *job);
bool is_interpreter_name(const char *path);

// `*minor` is 0 if the file is no Python interpreter, nor its library. Fails for one that is not supported.
struct error *python_check_version(struct elf_file *file, uint32_t *minor);

// What -W names.
#pragma once

#include "abi/samples.h"
#include "record/job.h"
#include "symbols/elf_file.h"

// Checks it against the program, and gives enum watch_flag.
struct error *watches_check(const struct job *job, struct elf_file *program, uint8_t *watches);
bool watches_include(const struct job *job, const char *symbol, uint32_t size);

// What the recorder needs to know of this processor, apart from its instructions.
#pragma once

#include <elf.h>
#include <stdint.h>
#include <sys/mman.h>

#include "symbols/elf_file.h"

#define MACHINE_ELF_TYPE EM_X86_64
#define MACHINE_LOADER "ld-linux-x86-64.so.2"
#define MACHINE_VDSO_CLOCK "__vdso_clock_gettime"
// The kernel's name for the counter. When it uses that itself, all cores agree on it.
#define MACHINE_CLOCK_SOURCE "tsc"

static inline uint64_t machine_counter(void)
{
	__builtin_ia32_lfence();
	return __builtin_ia32_rdtsc();
}

// How the loader maps the file's code.
static inline int machine_code_protection(const struct elf_file *file)
{
	(void)file;
	return PROT_READ | PROT_EXEC;
}

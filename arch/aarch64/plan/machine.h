// What the recorder needs to know of this processor, apart from its instructions.
#pragma once

#include <elf.h>
#include <stdint.h>

#include "symbols/elf_file.h"

#define MACHINE_ELF_TYPE EM_AARCH64
#define MACHINE_LOADER "ld-linux-aarch64.so.1"
#define MACHINE_VDSO_CLOCK "__kernel_clock_gettime"
// The kernel's name for the counter. When it uses that itself, all cores agree on it.
#define MACHINE_CLOCK_SOURCE "arch_sys_counter"

static inline uint64_t machine_counter(void)
{
	uint64_t ticks;
	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
	return ticks;
}

// How the loader maps the file's code.
int machine_code_protection(const struct elf_file *file);

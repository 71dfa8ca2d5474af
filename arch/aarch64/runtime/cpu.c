#include "runtime/cpu.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

// Of CTR_EL0.
#define DATA_CACHE_IS_COHERENT (1UL << 28)
#define INSTRUCTION_CACHE_IS_COHERENT (1UL << 29)
#define DATA_LINE_BYTES(caches) (4UL << ((caches) >> 16 & 15))
#define INSTRUCTION_LINE_BYTES(caches) (4UL << ((caches)&15))

uintptr_t page_bytes = 4096;
bool has_sve; // for raw_system_call()

static uint64_t caches;

void cpu_start(void)
{
	// An empty range passes wherever it is, if it is aligned to a page.
	while (raw_system_call(SYS_madvise, (long)page_bytes, 0, MADV_NORMAL, 0, 0, 0) == -EINVAL)
		page_bytes *= 4;
	has_sve = raw_system_call(SYS_prctl, PR_SVE_GET_VL, 0, 0, 0, 0, 0) > 0;
	__asm__("mrs %0, ctr_el0" : "=r"(caches));
}

void code_written(const void *code, size_t size)
{
	uintptr_t start = (uintptr_t)code, end = start + size, line = DATA_LINE_BYTES(caches);
	for (uintptr_t at = start & -line; !(caches & DATA_CACHE_IS_COHERENT) && at < end; at += line)
		__asm__ volatile("dc cvau, %0" : : "r"(at) : "memory");
	__asm__ volatile("dsb ish" ::: "memory");

	line = INSTRUCTION_LINE_BYTES(caches);
	for (uintptr_t at = start & -line; !(caches & INSTRUCTION_CACHE_IS_COHERENT) && at < end; at += line)
		__asm__ volatile("ic ivau, %0" : : "r"(at) : "memory");
	__asm__ volatile("dsb ish; isb" ::: "memory");
}

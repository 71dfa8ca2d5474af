#include "runtime/cpu.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define LARGEST_PAGE (64UL << 10)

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
	while (page_bytes < LARGEST_PAGE &&
	       raw_system_call(SYS_madvise, (long)page_bytes, 0, MADV_NORMAL, 0, 0, 0) == -EINVAL)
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

enum signing {
	SIGNING_NONE,
	SIGNING_KEY_A,
	SIGNING_KEY_B
};

static uintptr_t sign(uintptr_t address, uintptr_t stack_pointer, enum signing signing)
{
	register uintptr_t x17 __asm__("x17") = address;
	register uintptr_t x16 __asm__("x16") = stack_pointer;
	if (signing == SIGNING_KEY_A)
		__asm__("hint 8 // pacia1716" : "+r"(x17) : "r"(x16));
	else if (signing == SIGNING_KEY_B)
		__asm__("hint 10 // pacib1716" : "+r"(x17) : "r"(x16));
	return x17;
}

// A signature may have as few as three bits, so the saved word alone does not say whether it has one.
static enum signing signing_of(const uint32_t *code, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (code[i] == 0xd503233f || code[i] == 0xdac103fe) // paciasp; pacia x30, sp
			return SIGNING_KEY_A;
		if (code[i] == 0xd503237f || code[i] == 0xdac107fe) // the same with key B
			return SIGNING_KEY_B;
	}
	return SIGNING_NONE;
}

uintptr_t address_saved_like(uintptr_t address, uintptr_t saved, uintptr_t slot, const void *code,
			     size_t size)
{
	enum signing signing = signing_of(code, size / sizeof(uint32_t));
	uintptr_t stack_pointer = slot + sizeof(uintptr_t);
	return sign(plain_address(saved), stack_pointer, signing) == saved
		       ? sign(address, stack_pointer, signing)
		       : 0;
}

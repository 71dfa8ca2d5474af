// The few instructions that libmcount needs and C does not have.
#pragma once

#include <stdint.h>

static inline long raw_system_call(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

static inline uintptr_t thread_pointer(void)
{
	uintptr_t pointer;
	__asm__("mov %%fs:0, %0" : "=r"(pointer));
	return pointer;
}

// Where a call from the caller of the running function stores its return address.
#define CALLER_RETURN_SLOT() ((uintptr_t)__builtin_dwarf_cfa() - sizeof(uintptr_t))

// The same for the function that filled a jmp_buf. glibc keeps the stack pointer in the seventh
// word, mixed with the pointer guard and rotated (PTR_MANGLE in its sysdep.h).
static inline uintptr_t jump_buffer_return_slot(const uintptr_t *buffer)
{
	uintptr_t guard;
	__asm__("mov %%fs:0x30, %0" : "=r"(guard));
	return ((buffer[6] >> 17 | buffer[6] << 47) ^ guard) - sizeof(uintptr_t);
}

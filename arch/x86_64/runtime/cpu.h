// The few instructions that libmcount needs and C does not have.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define PAGE_BYTES 4096UL
// Where glibc's descriptor of a thread lies, from the thread pointer, and how far past that its stack ends.
#define THREAD_DESCRIPTOR_START 0
#define THREAD_DESCRIPTOR_SIZE 2048
#define THREAD_STACK_OVERHANG (2 * PAGE_BYTES)

// There is nothing to learn about this processor, and it sees changes to its code by itself.
static inline void cpu_start(void)
{
}

static inline void code_written(const void *code, size_t size)
{
	(void)code, (void)size;
}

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

// The same, made within the calling function.
#define inline_system_call raw_system_call

static inline uintptr_t thread_pointer(void)
{
	uintptr_t pointer;
	__asm__("mov %%fs:0, %0" : "=r"(pointer));
	return pointer;
}

// Where the call that has this slot keeps its return address.
static inline uintptr_t *saved_return_address(uintptr_t slot)
{
	return (uintptr_t *)slot;
}

// A saved return address, less any signature.
static inline uintptr_t plain_address(uintptr_t address)
{
	return address;
}

// `address`, in the form in which the call that has this slot has saved another. `code` is its
// function. 0 if that form is not understood.
static inline uintptr_t address_saved_like(uintptr_t address, uintptr_t saved, uintptr_t slot,
					   const void *code, size_t size)
{
	(void)saved, (void)slot, (void)code, (void)size;
	return address;
}

// The slot of the call that filled a jmp_buf. glibc keeps the stack pointer in the seventh
// word, mixed with the pointer guard and rotated (PTR_MANGLE in its sysdep.h).
static inline uintptr_t jump_buffer_return_slot(const uintptr_t *buffer)
{
	uintptr_t guard;
	__asm__("mov %%fs:0x30, %0" : "=r"(guard));
	return ((buffer[6] >> 17 | buffer[6] << 47) ^ guard) - sizeof(uintptr_t);
}

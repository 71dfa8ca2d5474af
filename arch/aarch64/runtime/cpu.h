// The few instructions that libmcount needs and C does not have.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// 4, 16 or 64 KB, as the kernel was built. Known after cpu_start().
extern __attribute__((visibility("hidden"))) uintptr_t page_bytes;
#define PAGE_BYTES page_bytes
// Where glibc's descriptor of a thread lies, from the thread pointer, and how far past that its stack ends.
// The descriptor starts a little earlier still, and all thread-local variables lie between it and the end.
#define THREAD_DESCRIPTOR_START (-1792)
#define THREAD_DESCRIPTOR_SIZE 1784
#define THREAD_STACK_OVERHANG (16UL << 20)

void cpu_start(void);
// Makes instruction fetches see what was stored there.
void code_written(const void *code, size_t size);

long raw_system_call(long number, long a, long b, long c, long d, long e, long f);

// The same, made within the calling function. It loses the SVE state.
static inline __attribute__((always_inline)) long inline_system_call(long number, long a, long b, long c,
								     long d, long e, long f)
{
	register long x8 __asm__("x8") = number;
	register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
	register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
			 : "memory");
	return x0;
}

static inline uintptr_t thread_pointer(void)
{
	return (uintptr_t)__builtin_thread_pointer();
}

// Where the call that has this slot keeps its return address: in the last frame record below the slot.
// NULL, or another call's, if the chain of frame pointers does not lead there.
static inline uintptr_t *saved_return_address(uintptr_t slot)
{
	uintptr_t *found = NULL;
	for (uintptr_t *record = __builtin_frame_address(0);
	     record + 1 > found && (uintptr_t)record < slot && (uintptr_t)record % sizeof(*record) == 0;
	     record = (uintptr_t *)record[0])
		found = record + 1;
	return found;
}

// A saved return address, less any signature.
static inline uintptr_t plain_address(uintptr_t address)
{
	register uintptr_t x30 __asm__("x30") = address;
	__asm__("hint 7 // xpaclri" : "+r"(x30));
	return x30;
}

// `address`, in the form in which the call that has this slot has saved another. `code` is its
// function. 0 if that form is not understood.
uintptr_t address_saved_like(uintptr_t address, uintptr_t saved, uintptr_t slot, const void *code,
			     size_t size);

// The slot of the call that filled a jmp_buf. glibc keeps the stack pointer in the fourteenth word, mixed
// with the pointer guard (JB_SP in its jmpbuf-offsets.h, PTR_MANGLE in its sysdep.h).
static inline uintptr_t jump_buffer_return_slot(const uintptr_t *buffer)
{
	extern const uintptr_t __pointer_chk_guard;
	return (buffer[13] ^ __pointer_chk_guard) - sizeof(uintptr_t);
}

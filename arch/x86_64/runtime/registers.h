// What the trampolines save before they call a general hook, lowest address first.
#pragma once

#include <stdint.h>

// A fast hook calls nothing, and saves each register that it uses.
#define FAST_HOOK __attribute__((no_caller_saved_registers))

// The callee-saved registers and all vector registers are not here: they are still live.
struct hook_registers {
	uint64_t r11, r10, r9, r8, rdx, rcx, rax, body, rsi, rdi;
	// This is the program's own stack, so the words after it are the arguments passed there.
	uint64_t return_address;
};

// Integer argument `number`, from 1 to 6.
static inline uint64_t integer_argument(const struct hook_registers *registers, unsigned number)
{
	const uint64_t arguments[] = { registers->rdi, registers->rsi, registers->rdx,
				       registers->rcx, registers->r8,  registers->r9 };
	return arguments[number - 1];
}

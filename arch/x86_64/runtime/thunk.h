// The layout of return thunks, for both C and assembly.
#pragma once

#define THUNK_SIZE 16
#define THUNK_COUNT (1 << 19)
// A thunk's return address is stored this far after it.
#define THUNK_POOL_SIZE (THUNK_COUNT * THUNK_SIZE)
// Where the entry trampoline leaves the function's body, below the stack pointer in the red zone.
#define THUNK_BODY_SLOT 32
// Above every function id.
#define THUNK_LOWEST_ADDRESS (1 << 24)
#define THUNK_CALL_SIZE 4
#define THUNK_PUSH_END 10
// Whether a real frame too may have a CFA that is 8 past a multiple of 16.
#define FRAMES_MAY_BE_UNALIGNED 1

#ifndef __ASSEMBLER__
#include <stdint.h>

void leave_trampoline(void);

static inline void thunk_encode(uint8_t *thunk)
{
	const struct __attribute__((packed)) {
		uint8_t call_body[THUNK_CALL_SIZE];
		uint8_t push[2];
		int32_t return_address;
		uint8_t jump;
		int32_t trampoline;
		uint8_t padding;
	} code = {
		.call_body = { 0xff, 0x54, 0x24, (uint8_t)-THUNK_BODY_SLOT },
		.push = { 0xff, 0x35 },
		.return_address = THUNK_POOL_SIZE - THUNK_PUSH_END,
		.jump = 0xe9,
		.trampoline = (int32_t)((uintptr_t)leave_trampoline - (uintptr_t)(thunk + THUNK_SIZE - 1)),
		.padding = 0xcc,
	};
	__builtin_memcpy(thunk, &code, THUNK_SIZE);
}
#endif

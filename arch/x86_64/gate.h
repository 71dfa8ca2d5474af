// Switches a marker's no-op to a jump and back, while other threads run through it.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define GATE_SIZE 5

static inline void gate_code(const uint8_t *site, const uint8_t *target, bool is_open, uint8_t *code)
{
	int32_t distance = (int32_t)(target - (site + GATE_SIZE));
	memcpy(code, (const uint8_t[]){ is_open ? 0xe9 : 0x66, 0x0f, 0x1f, 0x40, 0x00 }, GATE_SIZE);
	if (is_open)
		memcpy(code + 1, &distance, sizeof(distance));
}

// Five bytes cannot be stored at once. While the first is the opcode of "test $n, %eax", the other four
// are an operand that does not matter. `synchronize` makes every processor fetch its code again.
static inline void gate_write(uint8_t *site, const uint8_t *code, void (*synchronize)(void))
{
	__atomic_store_n(site, 0xa9, __ATOMIC_SEQ_CST);
	synchronize();
	memcpy(site + 1, code + 1, GATE_SIZE - 1);
	synchronize();
	__atomic_store_n(site, code[0], __ATOMIC_SEQ_CST);
	synchronize();
}

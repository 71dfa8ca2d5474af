// Switches a marker's no-op to a jump and back, while other threads run through it.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define GATE_SIZE 4

static inline void gate_code(const uint8_t *site, const uint8_t *target, bool is_open, uint8_t *code)
{
	uint32_t word = is_open ? 0x14000000 | ((target - site) / GATE_SIZE & 0x3ffffff) : 0xd503201f;
	memcpy(code, &word, sizeof(word));
}

// nop and b are among the instructions that may change while they are being run.
static inline void gate_write(uint8_t *site, const uint8_t *code, void (*synchronize)(void))
{
	uint32_t word;
	memcpy(&word, code, sizeof(word));
	__atomic_store_n((uint32_t *)site, word, __ATOMIC_SEQ_CST);
	__builtin___clear_cache((char *)site, (char *)site + GATE_SIZE);
	synchronize();
}

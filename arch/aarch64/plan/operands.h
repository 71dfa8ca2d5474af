// Encodes instructions, and the operands that are not known until the stubs have their place.
#pragma once

#include "plan/emitter.h"

#define B 0x14000000
#define BL 0x94000000
#define B_EQ 0x54000000
#define B_HS 0x54000002
#define ADR 0x10000000
#define ADRP 0x90000000
#define ADD(d, n, value) (0x91000000 | (value) << 10 | (n) << 5 | (d))
#define LDR(d, n, offset) (0xf9400000 | (offset) / 8 << 10 | (n) << 5 | (d))
#define CBZ(reg) (0xb4000000 | (reg))
#define LDR_W_LITERAL(d) (0x18000000 | (d))
#define CMP(n, m) (0xeb00001f | (m) << 16 | (n) << 5)
#define BR(n) (0xd61f0000 | (n) << 5)
#define BLR(n) (0xd63f0000 | (n) << 5)
#define MOVZ_W(d, value) (0x52800000 | (value) << 5 | (d))
#define MOVK_W_HIGH(d, value) (0x72a00000 | (value) << 5 | (d))
#define PUSH(first, second) (0xa9bf03e0 | (second) << 10 | (first))
#define POP(first, second) (0xa8c103e0 | (second) << 10 | (first))
#define SKIP(count) (((count) + 1) << 5) // the operand of a conditional branch over so many instructions

#define PAIR_SIZE 16
#define PAGE_OFFSET_MASK ((1U << ADRP_PAGE_BITS) - 1)

#define EMIT(emitter, ...) \
	emit_bytes(emitter, (uint32_t[]){ __VA_ARGS__ }, sizeof((uint32_t[]){ __VA_ARGS__ }))

static inline uint32_t branch(uint32_t opcode, int64_t from, int64_t to)
{
	return with_bits(opcode, 0, 26, (to - from) / INSTRUCTION_SIZE);
}

static inline uint32_t page_address(const struct emitter *emitter, unsigned reg, int64_t to)
{
	return with_address_operand(ADRP | reg, (to >> ADRP_PAGE_BITS) - (here(emitter) >> ADRP_PAGE_BITS));
}

static inline void emit_with_fixup(struct emitter *emitter, GArray *fixups, uint32_t word)
{
	uint32_t position = here(emitter);
	g_array_append_val(fixups, position);
	emit_number(emitter, word);
}

static inline void emit_jump_to_stub(struct emitter *emitter, uint32_t position)
{
	emit_number(emitter, branch(B, here(emitter), position));
}

static inline void emit_jump_to_module(struct emitter *emitter, int64_t offset)
{
	emit_with_fixup(emitter, emitter->patch->module_fixups, branch(B, here(emitter), offset));
}

static inline void emit_module_page(struct emitter *emitter, unsigned reg, int64_t offset)
{
	emit_with_fixup(emitter, emitter->patch->module_fixups, page_address(emitter, reg, offset));
}

static inline void emit_module_address(struct emitter *emitter, unsigned reg, int64_t offset)
{
	emit_module_page(emitter, reg, offset);
	emit_number(emitter, ADD(reg, reg, offset & PAGE_OFFSET_MASK));
}

static inline void emit_slot_load(struct emitter *emitter, unsigned reg, uint32_t slot)
{
	emit_module_page(emitter, reg, slot);
	emit_number(emitter, LDR(reg, reg, slot & PAGE_OFFSET_MASK));
}

static inline void emit_hook_load(struct emitter *emitter, unsigned reg, enum hook hook)
{
	EMIT(emitter, page_address(emitter, reg, 0), LDR(reg, reg, hook * sizeof(uint64_t)));
}

// Loads a member of struct stub_thread_data into x16. Changes x17.
static inline void emit_thread_load(struct emitter *emitter, size_t member)
{
	emit_with_fixup(emitter, emitter->patch->thread_fixups, MOVZ_W(X16, 0));
	emit_with_fixup(emitter, emitter->patch->thread_fixups, MOVK_W_HIGH(X16, 0));
	emit_number(emitter, 0xd53bd051); // mrs x17, tpidr_el0
	emit_number(emitter, 0x8b100230); // add x16, x17, x16
	emit_number(emitter, LDR(X16, X16, member));
}

// Adds 1 at [x16]. Changes x15 and x17.
// A signal between the exclusive load and the store makes the store fail.
static inline void emit_increment(struct emitter *emitter)
{
	emit_number(emitter, 0xc85f7e11); // 1: ldxr x17, [x16]
	emit_number(emitter, ADD(X17, X17, 1));
	emit_number(emitter, 0xc80f7e11); // stxr w15, x17, [x16]
	emit_number(emitter, 0x35ffffaf); // cbnz w15, 1b
}

// x30 goes along, since that is where unwinders look for it once anything is pushed.
static inline void emit_save(struct emitter *emitter, unsigned reg)
{
	emit_number(emitter, PUSH(reg, X30));
	note_pushed(emitter, PAIR_SIZE);
}

static inline void emit_restore(struct emitter *emitter, unsigned reg)
{
	emit_number(emitter, POP(reg, X30));
	note_pushed(emitter, 0);
}

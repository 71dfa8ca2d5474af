// The code that stands in for a probe's no-op.
#include "plan/operands.h"

#define LDRB(d, n) (0x39400000 | (n) << 5 | (d))

void emit_recipe_call(struct emitter *emitter, const struct probe *probe)
{
	uint32_t recipe = emitter->recipes + probe->recipe;
	emit_save(emitter, X29);
	emit_number(emitter, PUSH(0, 1));
	note_pushed(emitter, 2 * PAIR_SIZE);
	EMIT(emitter, page_address(emitter, 0, recipe), ADD(0, 0, recipe & PAGE_OFFSET_MASK));
	emit_module_address(emitter, 1, probe->offset);
	emit_hook_load(emitter, X30, HOOK_PROBE);
	EMIT(emitter, BLR(X30), POP(0, 1));
	note_pushed(emitter, PAIR_SIZE);
	emit_restore(emitter, X29);
}

void emit_count(struct emitter *emitter, const struct probe *probe)
{
	const struct probe_recipe *recipe = (const void *)(emitter->layout->recipes->data + probe->recipe);
	emit_thread_load(emitter, offsetof(struct stub_thread_data, counters));
	emit_number(emitter, CBZ(X16) | SKIP(10));
	EMIT(emitter, LDR(X16, X16, recipe->block * sizeof(uint64_t *)), CBZ(X16) | SKIP(8));
	EMIT(emitter, MOVZ_W(X17, recipe->counter & UINT16_MAX), MOVK_W_HIGH(X17, recipe->counter >> 16));
	emit_number(emitter, 0x8b110e10); // add x16, x16, x17, lsl 3
	emit_increment(emitter);
	emit_jump_to_module(emitter, probe->offset + INSTRUCTION_SIZE);
	emit_recipe_call(emitter, probe);
}

void emit_shut_gate(struct emitter *emitter, const struct probe *probe)
{
	emit_save(emitter, 0);
	emit_module_address(emitter, 0, probe->flag);
	EMIT(emitter, LDRB(0, 0), CMP(0, SP)); // register 31 is zero here
	emit_restore(emitter, 0);
	emit_number(emitter, B_EQ | SKIP(1));
	emit_jump_to_module(emitter, probe->target);
}

// The code that stands in for a probe's no-op.
#include "plan/operands.h"

void emit_recipe_call(struct emitter *emitter, const struct probe *probe)
{
	emit_pass_red_zone(emitter);
	emit_push_arguments(emitter, RED_ZONE);
	EMIT(emitter, "\x48\x8d\x3d"); // lea recipe(%rip), %rdi
	emit_distance_to_stub(emitter, emitter->recipes + probe->recipe);
	EMIT(emitter, "\x48\x8d\x35"); // lea site(%rip), %rsi
	emit_distance_to_module(emitter, probe->offset, 0);
	EMIT(emitter, "\xff\x15"); // call *hook(%rip)
	emit_distance_to_hook(emitter, HOOK_PROBE);
	EMIT(emitter, "\x5e"); // pop %rsi
	note_pushed(emitter, RED_ZONE + WORD);
	EMIT(emitter, "\x5f"); // pop %rdi
	emit_back_over_red_zone(emitter);
}

// The operand of a short jump to here.
static void land_short_jump(struct emitter *emitter, uint32_t jump_end)
{
	emitter->patch->stubs->data[jump_end - 1] = here(emitter) - jump_end;
}

// One instruction adds, so a signal handler cannot come between a load and a store.
void emit_count(struct emitter *emitter, const struct probe *probe)
{
	const struct probe_recipe *recipe = (const void *)(emitter->layout->recipes->data + probe->recipe);
	EMIT(emitter, "\x64\x4c\x8b\x1c\x25"); // mov %fs:counters, %r11
	emit_thread_word(emitter, offsetof(struct stub_thread_data, counters));
	EMIT(emitter, "\x4d\x85\xdb\x74\x00"); // test %r11, %r11; jz 1f
	uint32_t no_table = here(emitter);
	EMIT(emitter, "\x4d\x8b\x9b"); // mov block(%r11), %r11
	emit_number(emitter, recipe->block * sizeof(uint64_t *));
	EMIT(emitter, "\x4d\x85\xdb\x74\x00"); // test %r11, %r11; jz 1f
	uint32_t no_block = here(emitter);
	EMIT(emitter, "\x49\xff\x83"); // incq counter(%r11)
	emit_number(emitter, recipe->counter * sizeof(uint64_t));

	// Where more of the program has moved along with the no-op, it follows the slow path.
	bool is_last = !bitmap_get(&emitter->layout->claimed, probe->offset + JUMP_SIZE);
	uint32_t done = 0;
	if (is_last) {
		emit_jump_to_module(emitter, probe->offset + JUMP_SIZE);
	} else {
		EMIT(emitter, "\xeb\x00");
		done = here(emitter);
	}
	land_short_jump(emitter, no_table);
	land_short_jump(emitter, no_block);
	emit_recipe_call(emitter, probe);
	if (done)
		land_short_jump(emitter, done);
}

void emit_shut_gate(struct emitter *emitter, const struct probe *probe)
{
	EMIT(emitter, "\x80\x3d"); // cmpb $0, flag(%rip); jne target
	emit_distance_to_module(emitter, probe->flag, 1);
	EMIT(emitter, "\x00\x0f\x85");
	emit_distance_to_module(emitter, probe->target, 0);
}

// Writes the operands that are not known until the stubs have their place.
#pragma once

#include "plan/emitter.h"

#define WORD 8
#define RED_ZONE 128
#define EMIT(emitter, text) emit_bytes(emitter, text, sizeof(text) - 1)

static inline void emit_distance_to_stub(struct emitter *emitter, uint32_t position)
{
	emit_number(emitter, position - (here(emitter) + 4));
}

// `trailing` bytes of the instruction are still to come.
static inline void emit_distance_to_module(struct emitter *emitter, uint32_t offset, unsigned trailing)
{
	uint32_t position = here(emitter);
	g_array_append_val(emitter->patch->module_fixups, position);
	emit_number(emitter, offset - (position + 4 + trailing));
}

static inline void emit_jump_to_module(struct emitter *emitter, uint32_t offset)
{
	EMIT(emitter, "\xe9");
	emit_distance_to_module(emitter, offset, 0);
}

static inline void emit_distance_to_hook(struct emitter *emitter, enum hook hook)
{
	emit_distance_to_stub(emitter, hook * sizeof(uint64_t));
}

static inline void emit_thread_word(struct emitter *emitter, size_t member)
{
	uint32_t position = here(emitter);
	g_array_append_val(emitter->patch->thread_fixups, position);
	emit_number(emitter, member);
}

static inline void emit_pass_red_zone(struct emitter *emitter)
{
	EMIT(emitter, "\x48\x8d\x64\x24\x80"); // lea -128(%rsp), %rsp
	note_pushed(emitter, RED_ZONE);
}

static inline void emit_back_over_red_zone(struct emitter *emitter)
{
	note_pushed(emitter, RED_ZONE);
	EMIT(emitter, "\x48\x8d\xa4\x24"); // lea 128(%rsp), %rsp
	emit_number(emitter, RED_ZONE);
	note_pushed(emitter, 0);
}

static inline void emit_push_arguments(struct emitter *emitter, unsigned pushed_before)
{
	EMIT(emitter, "\x57"); // push %rdi
	note_pushed(emitter, pushed_before + WORD);
	EMIT(emitter, "\x56"); // push %rsi
	note_pushed(emitter, pushed_before + 2 * WORD);
}

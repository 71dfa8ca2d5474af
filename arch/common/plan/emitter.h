// What each processor writes its stubs and edits with.
#pragma once

#include "edit.h"
#include "plan/emit.h"
#include "plan/probes.h"

// A distance to a place in the stubs that may not have been written yet.
struct reference {
	uint32_t position; // in the stubs, or the index of an edit
	uint32_t label;
	bool is_edit;
};

struct emitter {
	const struct layout *layout;
	const struct survey *survey;
	struct patch *patch;
	GHashTable *labels;       // label -> position in the stubs
	GHashTable *import_stubs; // offset of an instruction that reads a GOT slot -> position of its stub
	GArray *references;
	uint32_t offset;  // that the code in hand stands for, as in struct stub_place
	uint32_t recipes; // their position in the stubs
};

static inline uint32_t label_of(uint32_t offset, enum rewrite_kind kind)
{
	return offset * 2 + (kind == REWRITE_TO_ENTRY);
}

static inline uint32_t here(const struct emitter *emitter)
{
	return emitter->patch->stubs->len;
}

static inline void emit_bytes(struct emitter *emitter, const void *bytes, size_t size)
{
	g_byte_array_append(emitter->patch->stubs, bytes, size);
}

static inline void emit_number(struct emitter *emitter, uint32_t value)
{
	emit_bytes(emitter, &value, sizeof(value));
}

static inline uint32_t import_stub_at(const struct emitter *emitter, uint32_t offset)
{
	return GPOINTER_TO_UINT(g_hash_table_lookup(emitter->import_stubs, GUINT_TO_POINTER(offset)));
}

static inline bool does_nothing(const struct emitter *emitter, uint32_t offset,
				const struct instruction *instruction)
{
	return (instruction_is_padding(instruction) && !layout_probe_at(emitter->layout, offset)) ||
	       layout_rewrite_at(emitter->layout, offset) == REWRITE_DROP;
}

// For unwinders: the code that comes next runs with this much more on the stack.
static inline void note_pushed(struct emitter *emitter, uint16_t bytes)
{
	g_array_append_val(emitter->patch->places,
			   ((struct stub_place){ here(emitter), emitter->offset, bytes, false }));
}

static inline void note_place(struct emitter *emitter, uint32_t offset, bool can_move)
{
	emitter->offset = offset;
	g_array_append_val(emitter->patch->places,
			   ((struct stub_place){ here(emitter), offset, 0, can_move }));
}

uint32_t start_stub(struct emitter *emitter);
struct edit *add_edit(struct emitter *emitter, uint32_t offset, const void *code, unsigned size);
void emit_probe(struct emitter *emitter, const struct probe *probe);

// Each processor has its own of the rest.

// What follows the table of hooks, for all stubs to use.
void emit_shared_code(struct emitter *emitter);
// `*shared_stub` is for all uses of one import, and starts as 0.
void emit_import(struct emitter *emitter, const struct import_use *use, const struct stub_hooks *hooks,
		 uint32_t *shared_stub);
void emit_detour(struct emitter *emitter, const struct detour *detour, const struct stub_hooks *hooks);
// The code of a PROBE_RECORDS, a PROBE_COUNTS and a PROBE_SHUT_GATE.
void emit_recipe_call(struct emitter *emitter, const struct probe *probe);
void emit_count(struct emitter *emitter, const struct probe *probe);
void emit_shut_gate(struct emitter *emitter, const struct probe *probe);
// For each of layout.rewrites; `context` is the emitter.
void edit_in_place(gpointer key, gpointer value, gpointer context);

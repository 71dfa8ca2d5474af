#include "plan/emitter.h"

#include <string.h>

#include "plan/operands.h"

#define STUB_ALIGNMENT 16

uint32_t start_stub(struct emitter *emitter)
{
	uint8_t padding[STUB_ALIGNMENT];
	memset(padding, TRAP_BYTE, sizeof(padding));
	emit_bytes(emitter, padding, -here(emitter) % STUB_ALIGNMENT);
	return here(emitter);
}

struct edit *add_edit(struct emitter *emitter, uint32_t offset, const void *code, unsigned size)
{
	struct edit edit = { .offset = offset, .size = size };
	memcpy(edit.code, code, size);
	memcpy(edit.original, elf_file_bytes_at(emitter->survey->file, emitter->survey->low + offset).bytes,
	       size);
	g_array_append_val(emitter->patch->edits, edit);
	return &g_array_index(emitter->patch->edits, struct edit, emitter->patch->edits->len - 1);
}

void emit_probe(struct emitter *emitter, const struct probe *probe)
{
	switch (probe->kind) {
	case PROBE_RECORDS:
		if (probe->is_just_called)
			note_place(emitter, 0, false);
		emit_recipe_call(emitter, probe);
		break;
	case PROBE_COUNTS:
		emit_count(emitter, probe);
		break;
	case PROBE_OPEN_GATE:
		emit_jump_to_module(emitter, probe->target);
		break;
	case PROBE_SHUT_GATE:
		emit_shut_gate(emitter, probe);
		break;
	}
}

static void emit_imports(struct emitter *emitter, const struct stub_source *source)
{
	const GArray *uses = emitter->survey->import_uses;
	size_t import_count = 0;
	if (uses->len)
		elf_file_imports(emitter->survey->file, &import_count);
	g_autofree uint32_t *stubs = g_new0(uint32_t, import_count);
	for (guint i = 0; i < uses->len; i++) {
		const struct import_use *use = &g_array_index(uses, struct import_use, i);
		struct stub_hooks hooks = source->for_import(source->context, use);
		if (hooks.function || hooks.wrapper != HOOK_ENTER)
			emit_import(emitter, use, &hooks, &stubs[use->import]);
	}
}

static void resolve_references(struct emitter *emitter)
{
	for (guint i = 0; i < emitter->references->len; i++) {
		const struct reference *reference = &g_array_index(emitter->references, struct reference, i);
		uint32_t stub = GPOINTER_TO_UINT(
			g_hash_table_lookup(emitter->labels, GUINT_TO_POINTER(reference->label)));
		if (reference->is_edit) {
			struct edit *edit =
				&g_array_index(emitter->patch->edits, struct edit, reference->position);
			distance_add(edit->code + edit->stub_reference - DISTANCE_SIZE, stub);
		} else {
			distance_add(emitter->patch->stubs->data + reference->position, stub);
		}
	}
}

static gint compare_functions(gconstpointer left, gconstpointer right)
{
	return (gint)((const struct counter_stub *)left)->function -
	       (gint)((const struct counter_stub *)right)->function;
}

struct patch *patch_create(const struct layout *layout, const struct stub_source *source)
{
	struct patch *patch = g_new(struct patch, 1);
	*patch = (struct patch){ .stubs = g_byte_array_new(),
				 .module_fixups = g_array_new(false, false, sizeof(uint32_t)),
				 .thread_fixups = g_array_new(false, false, sizeof(uint32_t)),
				 .edits = g_array_new(false, false, sizeof(struct edit)),
				 .places = g_array_new(false, false, sizeof(struct stub_place)),
				 .islands = g_array_new(false, false, sizeof(struct island)),
				 .counter_stubs = g_array_new(false, false, sizeof(struct counter_stub)) };
	g_autoptr(GHashTable) labels = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) import_stubs = g_hash_table_new(NULL, NULL);
	g_autoptr(GArray) references = g_array_new(false, false, sizeof(struct reference));
	struct emitter emitter = { .layout = layout,
				   .survey = layout->survey,
				   .patch = patch,
				   .labels = labels,
				   .import_stubs = import_stubs,
				   .references = references };

	emit_bytes(&emitter, (uint64_t[HOOK_COUNT]){ 0 }, HOOK_COUNT * sizeof(uint64_t));
	emit_shared_code(&emitter);
	emitter.recipes = start_stub(&emitter);
	emit_bytes(&emitter, layout->recipes->data, layout->recipes->len);
	emit_imports(&emitter, source);
	for (guint i = 0; i < layout->detours->len; i++) {
		const struct detour *detour = &g_array_index(layout->detours, struct detour, i);
		struct stub_hooks hooks = { 0 };
		if (detour->is_entry)
			hooks = source->for_entry(source->context, detour->start);
		emit_detour(&emitter, detour, &hooks);
		if (detour->island)
			g_array_append_val(patch->islands,
					   ((struct island){ detour->island, detour->start }));
	}
	g_hash_table_foreach(layout->rewrites, edit_in_place, &emitter);
	resolve_references(&emitter);
	g_array_sort(patch->counter_stubs, compare_functions);
	return patch;
}

void patch_destroy(struct patch *patch)
{
	if (!patch)
		return;
	g_byte_array_unref(patch->stubs);
	g_array_unref(patch->module_fixups);
	g_array_unref(patch->thread_fixups);
	g_array_unref(patch->edits);
	g_array_unref(patch->places);
	g_array_unref(patch->islands);
	g_array_unref(patch->counter_stubs);
	g_free(patch);
}

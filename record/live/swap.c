#include "record/live/swap.h"

#include <string.h>

#include "abi/plan.h"
#include "edit.h"

// The process may have written anything, so a plan's size is not taken on trust.
#define MAX_ARRAY_BYTES (1UL << 30)

struct remote_plan {
	uint64_t stubs, stubs_size;
	GArray *edits, *places, *islands;
};

struct module_swap {
	uint64_t address; // of its module_code
	struct module_code code;
	struct remote_plan applied, wanted;
};

struct swap {
	struct tracee *tracee;
	bool restores;
	GArray *modules;
};

static GArray *read_array(const struct tracee *tracee, uint64_t plan, struct plan_array array,
			  size_t item_size)
{
	GArray *items = g_array_new(false, false, item_size);
	if (array.count && array.count * item_size <= MAX_ARRAY_BYTES &&
	    !tracee_read(tracee, plan + array.offset, g_array_set_size(items, array.count)->data,
			 array.count * item_size))
		g_array_set_size(items, 0);
	return items;
}

static struct remote_plan read_plan(const struct tracee *tracee, struct placed_plan placed)
{
	struct plan plan = { 0 };
	if (placed.plan && !tracee_read(tracee, placed.plan, &plan, sizeof(plan)))
		plan = (struct plan){ 0 };
	return (struct remote_plan){
		.stubs = placed.stubs,
		.stubs_size = plan.stubs.count,
		.edits = read_array(tracee, placed.plan, plan.edits, sizeof(struct edit)),
		.places = read_array(tracee, placed.plan, plan.places, sizeof(struct stub_place)),
		.islands = read_array(tracee, placed.plan, plan.islands, sizeof(struct island))
	};
}

static void remote_plan_clear(struct remote_plan *plan)
{
	g_array_unref(plan->edits);
	g_array_unref(plan->places);
	g_array_unref(plan->islands);
}

static void module_swap_clear(gpointer pointer)
{
	struct module_swap *module = pointer;
	remote_plan_clear(&module->applied);
	remote_plan_clear(&module->wanted);
}

struct error *swap_create(struct tracee *tracee, uint64_t code_table, bool restores, struct swap **ret)
{
	uint64_t count = 0;
	if (!tracee_read(tracee, code_table + offsetof(struct code_table, count), &count, sizeof(count)) ||
	    count > MAX_MODULES)
		return error_create("libmcount's memory in it is damaged");
	struct swap *swap = *ret = g_new(struct swap, 1);
	*swap = (struct swap){ tracee, restores, g_array_new(false, false, sizeof(struct module_swap)) };
	g_array_set_clear_func(swap->modules, module_swap_clear);
	for (uint64_t i = 0; i < count; i++) {
		struct module_swap module = { .address = code_table + offsetof(struct code_table, modules) +
							 i * sizeof(module.code) };
		struct module_code *code = &module.code;
		if (!tracee_read(tracee, module.address, code, sizeof(*code)) ||
		    (code->applied.plan == code->wanted.plan && !(restores && code->applied.plan)))
			continue;
		module.applied = read_plan(tracee, code->applied);
		module.wanted = read_plan(tracee, code->wanted);
		g_array_append_val(swap->modules, module);
	}
	return NULL;
}

void swap_destroy(struct swap *swap)
{
	if (!swap)
		return;
	g_array_unref(swap->modules);
	g_free(swap);
}

// NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type
#define FOR_EACH(type, item, array)                                                                          \
	for (type * (item) = (type *)(array)->data; (item) && (item) < (type *)(array)->data + (array)->len; \
	     (item)++)
// NOLINTEND(bugprone-macro-parentheses)

// The place in the unpatched code that is as good as `address`.
static uint64_t leave_plan(const struct remote_plan *plan, uint64_t base, uint64_t address)
{
	uint64_t result = address;
	// The last match is past any instructions that were left out.
	if (address - plan->stubs < plan->stubs_size) {
		FOR_EACH (const struct stub_place, place, plan->places)
			result = place->can_move && plan->stubs + place->stub == address
					 ? base + place->offset
					 : result;
	}
	FOR_EACH (const struct island, island, plan->islands)
		result = base + island->offset == address ? base + island->entry : result;
	return result;
}

static uint64_t enter_plan(const struct swap *swap, const struct module_swap *module, uint64_t address)
{
	const struct image *image = images_at(swap->tracee->images, address);
	if (swap->restores || !image || image->start != module->code.base)
		return address;
	FOR_EACH (const struct stub_place, place, module->wanted.places)
		if (place->can_move && module->code.base + place->offset == address)
			return module->wanted.stubs + place->stub;
	return address;
}

static uint64_t translate(const struct swap *swap, const struct module_swap *module, uint64_t address)
{
	address = leave_plan(&module->applied, module->code.base, address);
	// A recorder that died may have let threads into the wanted plan without saying so.
	if (swap->restores)
		address = leave_plan(&module->wanted, module->code.base, address);
	return enter_plan(swap, module, address);
}

bool swap_is_empty(const struct swap *swap)
{
	return !swap->modules->len;
}

bool swap_is_safe(struct swap *swap)
{
	for (guint i = 0; swap->modules->len && i < swap->tracee->stopped->len; i++) {
		const GArray *frames = tracee_frames(swap->tracee, swap->tracee->stopped->pdata[i]);
		for (guint depth = 1; depth < frames->len; depth++) {
			const struct stack_frame *frame = &g_array_index(frames, struct stack_frame, depth);
			// Besides a signal handler, only mcount returns into the middle of a detour.
			if (!frame->is_interrupted && depth > 2)
				continue;
			FOR_EACH (const struct module_swap, module, swap->modules)
				if (translate(swap, module, frame->address) != frame->address)
					return false;
		}
	}
	return true;
}

// A stretch of a module, as it is and as it will be.
struct text {
	uint32_t start, end;
	uint8_t *before, *after;
};

static void widen(struct text *text, const GArray *edits)
{
	FOR_EACH (const struct edit, edit, edits) {
		text->start = MIN(text->start, edit->offset);
		text->end = MAX(text->end, MIN(edit->offset, MAX_ARRAY_BYTES) + EDIT_MAX_SIZE);
	}
}

// False if some edit found other bytes than it expected. Those are left alone.
static bool change(const struct text *text, const struct remote_plan *plan, uint64_t base, bool undoes)
{
	bool has_matched = true;
	FOR_EACH (const struct edit, edit, plan->edits) {
		uint8_t patched[EDIT_MAX_SIZE], *bytes = text->after + (edit->offset - text->start);
		edit_resolve(edit, plan->stubs - base, patched);
		if (edit->offset < MAX_ARRAY_BYTES && edit->size <= EDIT_MAX_SIZE &&
		    !memcmp(bytes, undoes ? patched : edit->original, edit->size))
			memcpy(bytes, undoes ? edit->original : patched, edit->size);
		else
			has_matched = false;
	}
	return has_matched;
}

static uint32_t next_page(const struct text *text, uint32_t position)
{
	uint32_t page = getpagesize();
	return MIN(text->end, (text->start + position) / page * page + page) - text->start;
}

// There may be holes between a module's segments. They are left as zeros.
static void read_text(const struct tracee *tracee, const struct text *text, uint64_t base)
{
	uint32_t size = text->end - text->start;
	if (tracee_read(tracee, base + text->start, text->before, size))
		return;
	for (uint32_t at = 0; at < size; at = next_page(text, at))
		tracee_read(tracee, base + text->start + at, text->before + at, next_page(text, at) - at);
}

// Only pages that change become private copies. An edit across two of them goes in one write.
static bool write_changes(const struct tracee *tracee, const struct text *text, uint64_t base)
{
	uint32_t size = text->end - text->start, run = 0;
	for (uint32_t at = 0, next; run < size; at = next) {
		next = next_page(text, at);
		if (at < size && memcmp(text->before + at, text->after + at, next - at) != 0)
			continue;
		if (run < at && !tracee_write(tracee, base + text->start + run, text->after + run, at - run))
			return false;
		run = next;
	}
	return true;
}

static void move_threads(const struct swap *swap, const struct module_swap *module, bool from_stubs)
{
	for (guint i = 0; i < swap->tracee->stopped->len; i++) {
		struct stopped_thread *thread = swap->tracee->stopped->pdata[i];
		uint64_t address = thread_next_address(&thread->state),
			 moved = translate(swap, module, address);
		if (moved != address && swap_was_stub(swap, address) == from_stubs)
			tracee_move(thread, moved);
	}
}

static bool swap_module(struct swap *swap, struct module_swap *module)
{
	struct tracee *tracee = swap->tracee;
	uint64_t base = module->code.base;
	struct text text = { .start = UINT32_MAX };
	widen(&text, module->applied.edits);
	widen(&text, module->wanted.edits);
	if (text.start >= text.end)
		return false;
	g_autofree uint8_t *before = text.before = g_malloc0(text.end - text.start);
	read_text(tracee, &text, base);
	g_autofree uint8_t *after = g_memdup2(before, text.end - text.start);
	text.after = after;
	change(&text, &module->applied, base, true);
	// A recorder may have died between writing these and saying so.
	change(&text, &module->wanted, base, true);
	if (!swap->restores && !change(&text, &module->wanted, base, false))
		return false;

	// We may be killed after any step, and a stub stays valid while the code it came from does not.
	move_threads(swap, module, false);
	if (!write_changes(tracee, &text, base))
		return false;
	move_threads(swap, module, true);
	// Stubs that threads may still stand in stay on record, for whoever releases them.
	struct module_code *code = &module->code;
	if (swap->restores && code->applied.plan)
		code->wanted = code->applied;
	code->applied = swap->restores ? (struct placed_plan){ 0 } : code->wanted;
	return tracee_write(tracee, module->address, code, sizeof(*code));
}

unsigned swap_apply(struct swap *swap)
{
	unsigned failures = 0;
	FOR_EACH (struct module_swap, module, swap->modules)
		failures += !swap_module(swap, module);
	return failures;
}

bool swap_was_stub(const struct swap *swap, uint64_t address)
{
	FOR_EACH (const struct module_swap, module, swap->modules)
		if (address - module->applied.stubs < module->applied.stubs_size ||
		    address - module->wanted.stubs < module->wanted.stubs_size)
			return true;
	return false;
}

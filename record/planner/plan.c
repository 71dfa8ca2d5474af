#include "record/planner/plan.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>

#include "plan/machine.h"

// This much code that we cannot account for is taken to be a language runtime's own.
#define FOREIGN_CODE_SIZE (64 << 10)
#define ARRAY_ALIGNMENT 16

static void add_range(GArray *ranges, uint32_t start, uint32_t end, uint32_t protection)
{
	struct plan_range range = { start, end, protection };
	if (start < end)
		g_array_append_val(ranges, range);
}

static void add_compiled_code(const struct hooking *hooking, uint32_t start, uint32_t end, GArray *ranges)
{
	const GArray *routines = hooking->module->survey->routines;
	uint32_t known_end = start;
	for (guint i = 0; hooking->module->is_fully_surveyed && i <= routines->len; i++) {
		const struct routine *routine =
			i < routines->len ? &g_array_index(routines, struct routine, i) : NULL;
		if (routine &&
		    (routine->offset < start || routine->offset >= end ||
		     (hooking->walked != WALKED_NONE && !(routine->flags & ROUTINE_HAS_FRAME_ENTRY))))
			continue;
		uint32_t next = routine ? routine->offset : end;
		if (next - known_end >= FOREIGN_CODE_SIZE) {
			add_range(ranges, start, known_end, 0);
			start = next;
		}
		known_end = routine ? next + routine->size : end;
	}
	add_range(ranges, start, end, 0);
}

static void list_code(const struct hooking *hooking, GArray *text, GArray *compiled_code)
{
	const struct elf_facts *facts = hooking->module->facts;
	uint32_t page = getpagesize();
	for (const struct elf_segment *segment = facts->segments;
	     segment < facts->segments + facts->segment_count; segment++) {
		uint32_t start = segment->range.address - facts->low, end = start + segment->range.size;
		if (!(segment->flags & PF_X))
			continue;
		add_range(text, start / page * page, (end + page - 1) / page * page,
			  machine_code_protection(hooking->module->file) |
				  (segment->flags & PF_W ? PROT_WRITE : 0));
		if (hooking->walked != WALKED_ALL)
			add_compiled_code(hooking, start, end, compiled_code);
	}
}

static struct plan_array reserve(uint64_t *size, size_t count, size_t item_size)
{
	struct plan_array array = { *size, count };
	*size += (count * item_size + ARRAY_ALIGNMENT - 1) / ARRAY_ALIGNMENT * ARRAY_ALIGNMENT;
	return array;
}

static void copy_items(char *plan, struct plan_array array, const void *items, size_t item_size)
{
	if (array.count)
		memcpy(plan + array.offset, items, array.count * item_size);
}

static size_t count_steps(const struct hooking *hooking)
{
	size_t count = 0;
	for (size_t i = 0; i < hooking->module->function_count; i++)
		count += hooking->sites[i].argument_steps + hooking->sites[i].retval_steps;
	return count;
}

static struct capture_step *copy_steps(struct capture_step *to, const struct value_plan *values)
{
	return values->step_count ? mempcpy(to, values->steps, values->step_count * sizeof(*to)) : to;
}

static void write_sites(const struct hooking *hooking, const uint8_t *import_modes, struct site *sites,
			struct capture_step *steps)
{
	const struct module *module = hooking->module;
	for (size_t i = 0; i < module->function_count; i++) {
		sites[i] = hooking->sites[i];
		sites[i].steps = (char *)steps - (char *)&sites[i];
		if (import_modes && import_modes[i] == IMPORT_KEEPS_RETURN)
			sites[i].flags |= SITE_KEEPS_RETURN | SITE_GENERAL;
		if (hooking->sites[i].argument_steps || hooking->sites[i].retval_steps)
			steps = copy_steps(copy_steps(steps, &module->details->functions[i].arguments),
					   &module->details->functions[i].retval);
	}
}

#define RESERVE(array) reserve(&size, (array)->len, g_array_get_element_size(array))
#define COPY(member, array) copy_items(bytes, plan.member, (array)->data, g_array_get_element_size(array))

struct published_plan plan_publish(struct segment *segment, const struct hooking *hooking,
				   const struct patch *patch, const uint8_t *import_modes)
{
	const struct module *module = hooking->module;
	g_autoptr(GArray) text = g_array_new(false, false, sizeof(struct plan_range));
	g_autoptr(GArray) compiled_code = g_array_new(false, false, sizeof(struct plan_range));
	list_code(hooking, text, compiled_code);

	uint64_t size = 0, page = getpagesize();
	struct plan plan = { .low = module->facts->low,
			     .high = module->facts->high,
			     .first_function = module->first_function };
	reserve(&size, 1, sizeof(plan));
	plan.sites = reserve(&size, module->function_count, sizeof(struct site));
	struct plan_array steps = reserve(&size, count_steps(hooking), sizeof(struct capture_step));
	plan.text = RESERVE(text);
	plan.compiled_code = RESERVE(compiled_code);
	if (patch) {
		plan.stubs = reserve(&size, patch->stubs->len, 1);
		plan.module_fixups = RESERVE(patch->module_fixups);
		plan.thread_fixups = RESERVE(patch->thread_fixups);
		plan.edits = RESERVE(patch->edits);
		plan.places = RESERVE(patch->places);
		plan.islands = RESERVE(patch->islands);
		plan.counter_stubs = RESERVE(patch->counter_stubs);
	}
	size = (size + page - 1) / page * page;
	uint64_t offset = size <= UINT32_MAX ? session_allocate(segment->session, size) : 0;
	char *bytes = segment_at(segment, offset, size);
	if (!bytes)
		return (struct published_plan){ 0 };

	madvise(bytes, size, MADV_POPULATE_WRITE);
	memcpy(bytes, &plan, sizeof(plan));
	write_sites(hooking, import_modes, (void *)(bytes + plan.sites.offset),
		    (void *)(bytes + steps.offset));
	COPY(text, text);
	COPY(compiled_code, compiled_code);
	if (patch) {
		copy_items(bytes, plan.stubs, patch->stubs->data, 1);
		COPY(module_fixups, patch->module_fixups);
		COPY(thread_fixups, patch->thread_fixups);
		COPY(edits, patch->edits);
		COPY(places, patch->places);
		COPY(islands, patch->islands);
		COPY(counter_stubs, patch->counter_stubs);
	}
	return (struct published_plan){ offset, size };
}

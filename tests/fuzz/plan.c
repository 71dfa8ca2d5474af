// Plans patches for every function of a file.
#include "plan/emit.h"
#include "record/planner/module.h"
#include "symbols/elf_internal.h"

// Bitmaps span the code, however little of it the file holds.
#define MAX_SPAN (16 << 20)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct stub_hooks hook_entry(void *context, uint32_t offset)
{
	(void)context;
	return (struct stub_hooks){ .function = FIRST_FUNCTION,
				    .may_be_muted = offset & 1,
				    .may_be_counted = offset & 2 };
}

static struct stub_hooks hook_import(void *context, const struct import_use *use)
{
	return hook_entry(context, use->offset);
}

static void plan(struct module *module)
{
	module_load_symbols(module, NULL);
	module_survey(module, NULL, true);
	module_list_functions(module);
	g_autoptr(GPtrArray) routines = g_ptr_array_new();
	for (size_t i = 0; i < module->function_count; i++)
		if (module->functions[i].routine &&
		    !(module->functions[i].routine->flags & ROUTINE_UNDECODABLE))
			g_ptr_array_add(routines, module->functions[i].routine);

	scoped(layout) layout = layout_create(module->survey);
	g_autofree uint8_t *results = g_malloc(routines->len);
	layout_add_entries(layout, (struct routine **)routines->pdata, routines->len, results);
	for (guint i = 0; i < routines->len; i++)
		layout_add_real_return(layout, routines->pdata[i]);
	scoped(patch) patch = patch_create(layout, &(struct stub_source){ hook_entry, hook_import, NULL });
	for (guint i = 0; i < patch->edits->len; i++)
		g_assert_cmpuint(g_array_index(patch->edits, struct edit, i).size, <=, EDIT_MAX_SIZE);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_unsetenv("DEBUGINFOD_URLS");
	struct elf_file *file = NULL;
	scoped(error) err = elf_file_open_image(g_memdup2(data, size), size, "input", &file);
	struct module *module = err ? NULL : module_create(file, 0, true);
	if (module && module->facts->high - module->facts->low <= MAX_SPAN)
		plan(module);
	module_destroy(module);
	return 0;
}

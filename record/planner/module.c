#include "record/planner/module.h"

#include <string.h>

#include "record/events/sites.h"

#define PLT_ENTRY_SIZE 16

struct module *module_create(struct elf_file *file, uint32_t id, bool is_executable)
{
	struct module *module = g_new(struct module, 1);
	*module = (struct module){ .id = id,
				   .is_executable = is_executable,
				   .file = file,
				   .facts = elf_file_facts(file),
				   .frames = eh_frame_create(file),
				   .event_sites = event_sites_read(file),
				   .return_users = g_hash_table_new(NULL, NULL) };
	return module;
}

void module_destroy(struct module *module)
{
	if (!module)
		return;
	g_hash_table_unref(module->return_users);
	g_array_unref(module->event_sites);
	module_details_destroy(module->details);
	g_free(module->functions);
	symbol_table_destroy(module->symbols);
	survey_destroy(module->survey);
	eh_frame_destroy(module->frames);
	elf_file_destroy(module->file);
	g_free(module);
}

void module_load_symbols(struct module *module, const char *search_directory)
{
	if (!module->symbols)
		module->symbols = symbol_table_create(module->file, module->frames, search_directory);
}

static void add_all_routines(struct module *module)
{
	size_t count;
	const struct symbol *symbols = symbol_table_symbols(module->symbols, &count);
	for (const struct symbol *symbol = symbols; symbol < symbols + count; symbol++)
		if (symbol_is_function(symbol))
			survey_add_routine(module->survey, symbol->address, symbol->size,
					   (symbol->flags & SYMBOL_UNNAMED ? ROUTINE_UNNAMED : 0) |
						   (symbol->flags & SYMBOL_EXPORTED ? ROUTINE_EXPORTED : 0) |
						   (symbol->flags & SYMBOL_FRAGMENT ? ROUTINE_FRAGMENT : 0));
}

static void link_routines(struct module *module)
{
	struct routine *routine = (void *)module->survey->routines->data;
	const struct routine *end = routine ? routine + module->survey->routines->len : NULL;
	for (size_t i = 0; i < module->function_count; i++) {
		struct module_function *function = &module->functions[i];
		while (routine < end && routine->offset < function->offset)
			routine++;
		function->routine = routine < end && routine->offset == function->offset ? routine : NULL;
	}
}

void module_survey(struct module *module, const GArray *ranges, bool finds_imports)
{
	survey_destroy(module->survey);
	module->survey = survey_create(module->file, module->frames);
	module->is_fully_surveyed = !ranges;
	if (!ranges)
		add_all_routines(module);
	for (guint i = 0; ranges && i < ranges->len; i++) {
		const struct elf_range *range = &g_array_index(ranges, struct elf_range, i);
		survey_add_routine(module->survey, range->address, range->size, ROUTINE_EXPORTED);
	}
	survey_run(module->survey, !ranges, finds_imports);
	link_routines(module);
}

uint32_t module_import_offset(const struct module *module, const struct import_use *use)
{
	size_t count;
	return use->kind == USE_PLT
		       ? use->entry
		       : elf_file_imports(module->file, &count)[use->import].slot - module->facts->low;
}

static int compare_offsets(const void *left, const void *right)
{
	const struct module_function *a = left, *b = right;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

static GArray *list_library_calls(const struct module *module)
{
	GArray *calls = g_array_new(false, false, sizeof(struct module_function));
	const GArray *uses = module->survey->import_uses;
	size_t count;
	for (guint i = 0; i < uses->len; i++) {
		const struct import_use *use = &g_array_index(uses, struct import_use, i);
		struct module_function call = {
			.name = elf_file_imports(module->file, &count)[use->import].name,
			.offset = module_import_offset(module, use),
			.size = use->kind == USE_PLT ? PLT_ENTRY_SIZE : sizeof(uint64_t),
			.type = 'P'
		};
		g_array_append_val(calls, call);
	}
	g_array_sort(calls, compare_offsets);
	return calls;
}

static void add_function(struct module *module, struct module_function function)
{
	if (!module->function_count || function.offset > module->functions[module->function_count - 1].offset)
		module->functions[module->function_count++] = function;
}

void module_list_functions(struct module *module)
{
	size_t count;
	const struct symbol *symbols = symbol_table_symbols(module->symbols, &count);
	g_autoptr(GArray) calls = list_library_calls(module);
	module->functions = g_new0(struct module_function, count + calls->len + 1);

	guint next_call = 0;
	for (size_t i = 0; i <= count; i++) {
		uint64_t offset = i < count ? symbols[i].address - module->facts->low : UINT64_MAX;
		if (i < count && offset > UINT32_MAX)
			continue;
		while (next_call < calls->len &&
		       g_array_index(calls, struct module_function, next_call).offset <= offset)
			add_function(module, g_array_index(calls, struct module_function, next_call++));
		if (i < count)
			add_function(module, (struct module_function){ .name = symbols[i].name,
								       .offset = offset,
								       .size = symbols[i].size,
								       .type = symbols[i].type,
								       .flags = symbols[i].flags });
	}
	link_routines(module);
}

struct module_function *module_function_at(const struct module *module, uint32_t offset)
{
	struct module_function key = { .offset = offset };
	return module->functions ? bsearch(&key, module->functions, module->function_count, sizeof(key),
					   compare_offsets)
				 : NULL;
}

struct elf_range module_find_function(const struct module *module, const char *name)
{
	struct elf_range range = elf_file_find_export(module->file, name, NULL);
	size_t count = 0;
	const struct symbol *symbols =
		!range.size && module->symbols ? symbol_table_symbols(module->symbols, &count) : NULL;
	for (size_t i = 0; i < count; i++)
		if (!(symbols[i].flags & SYMBOL_EXPORTED) && symbol_is_function(&symbols[i]) &&
		    !strcmp(symbols[i].name, name))
			return (struct elf_range){ .address = symbols[i].address, .size = symbols[i].size };
	return range;
}

bool module_function_uses_return(struct module *module, uint64_t address)
{
	gpointer answer;
	if (!g_hash_table_lookup_extended(module->return_users, GSIZE_TO_POINTER(address), NULL, &answer)) {
		answer = GINT_TO_POINTER(function_uses_return_address(module->file, module->frames, address));
		g_hash_table_insert(module->return_users, GSIZE_TO_POINTER(address), answer);
	}
	return answer;
}

bool module_is_named(const struct module *module, const char *prefix)
{
	const char *slash = strrchr(module->facts->path, '/'), *soname = module->facts->soname;
	return g_str_has_prefix(slash ? slash + 1 : module->facts->path, prefix) ||
	       (soname && g_str_has_prefix(soname, prefix));
}

static GArray *list_details(const struct module *module, GString *strings, GHashTable *offsets)
{
	GArray *records = g_array_new(false, false, sizeof(struct detail_record));
	for (size_t i = 0; module->details && i < module->function_count; i++) {
		const struct function_details *details = &module->details->functions[i];
		struct detail_record record = {
			.symbol = i,
			.source_file = block_strings_share(strings, offsets, details->source_file),
			.source_line = details->source_line,
			.arguments = block_strings_share(strings, offsets, details->arguments.specs),
			.retval = block_strings_share(strings, offsets, details->retval.specs)
		};
		if (record.source_file || record.arguments || record.retval)
			g_array_append_val(records, record);
	}
	return records;
}

void module_store(const struct module *module, struct store *store)
{
	g_autoptr(GString) strings = block_strings_create();
	g_autoptr(GHashTable) offsets = g_hash_table_new(g_str_hash, g_str_equal);
	struct module_record record = { .id = module->id,
					.first_function = MAX(module->first_function, FIRST_FUNCTION),
					.path = block_strings_add(strings, module->facts->path),
					.build_id = block_strings_add(strings, module->facts->build_id),
					.types = block_strings_add(
						strings, module->details ? module->details->types : NULL),
					.size = module->facts->high - module->facts->low };
	g_autofree struct symbol_record *symbols = g_new(struct symbol_record, module->function_count);
	for (size_t i = 0; i < module->function_count; i++) {
		const struct module_function *function = &module->functions[i];
		symbols[i] = (struct symbol_record){
			.offset = function->offset,
			.size = function->size,
			.name = block_strings_add(strings, function->name),
			.type = function->type,
			.flags = function->flags & SYMBOL_UNNAMED ? SYMBOL_RECORD_UNNAMED : 0,
			.patch_status = function->patch_status,
			.library = block_strings_share(strings, offsets, function->library)
		};
	}
	g_autoptr(GArray) details = list_details(module, strings, offsets);
	const struct section sections[] = {
		[SECTION_RECORD] = { &record, sizeof(record) },
		[SECTION_STRINGS] = { strings->str, strings->len },
		[SECTION_SYMBOLS] = { symbols, module->function_count * sizeof(*symbols) },
		[SECTION_DETAILS] = { details->data, details->len * sizeof(struct detail_record) },
	};
	store_describe(store, BLOCK_MODULE, sections, G_N_ELEMENTS(sections));
}

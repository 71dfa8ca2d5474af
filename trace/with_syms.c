#include "trace/with_syms.h"

#include <string.h>

#include "symbols/symbol_table.h"
#include "utils/log.h"

// Without build ids, the file's name has to do.
static bool is_same_file(const struct trace_module *module, const char *name, const char *build_id)
{
	if (*module->build_id && *build_id)
		return strcmp(module->build_id, build_id) == 0;
	return strcmp(module->name, name) == 0;
}

static struct trace_function *name_function(struct trace *trace, const struct trace_module *module,
					    uint64_t offset, const char *symbol)
{
	uint32_t id = store_find_offset(trace, module, offset);
	struct trace_function *function = function_of(trace, id);
	if (!id || function->offset != offset || !(function->flags & SYMBOL_RECORD_UNNAMED))
		return NULL;
	function->symbol = store_string(trace, symbol);
	function->flags &= ~SYMBOL_RECORD_UNNAMED;
	g_array_index(trace->names, uint32_t, id) = NO_NAME;
	return function;
}

static void name_from_module(struct trace *trace, const struct trace_module *module,
			     const struct trace *donor, const struct trace_module *twin)
{
	for (uint32_t i = 0; i < twin->function_count; i++) {
		const struct trace_function *known = trace_function(donor, twin->first_function + i);
		if (known->flags & SYMBOL_RECORD_UNNAMED)
			continue;
		struct trace_function *function = name_function(trace, module, known->offset, known->symbol);
		if (function && known->source_file) {
			function->source_file = store_string(trace, known->source_file);
			function->source_line = known->source_line;
		}
	}
}

static bool name_from_recording(struct trace *trace, const struct trace *donor)
{
	bool found = false;
	for (uint32_t i = 0; i < trace_module_count(trace); i++) {
		for (uint32_t j = 0; j < trace_module_count(donor); j++) {
			const struct trace_module *twin = trace_module(donor, j);
			if (!is_same_file(trace_module(trace, i), twin->name, twin->build_id))
				continue;
			name_from_module(trace, trace_module(trace, i), donor, twin);
			found = true;
		}
	}
	return found;
}

static bool name_from_elf(struct trace *trace, const char *path)
{
	scoped(elf_file) file = NULL;
	scoped(error) err =
		g_file_test(path, G_FILE_TEST_IS_REGULAR) ? elf_file_open(path, path, &file) : NULL;
	if (!file)
		return false;
	const struct elf_facts *facts = elf_file_facts(file);
	g_autofree char *name = g_path_get_basename(path);
	bool found = false;
	for (uint32_t id = 0; id < trace_module_count(trace); id++) {
		const struct trace_module *module = trace_module(trace, id);
		if (!is_same_file(module, name, facts->build_id))
			continue;
		scoped(eh_frame) frames = eh_frame_create(file);
		scoped(symbol_table) table = symbol_table_create(file, frames, NULL);
		size_t count;
		const struct symbol *symbols = symbol_table_symbols(table, &count);
		for (size_t i = 0; i < count; i++) {
			if (!(symbols[i].flags & SYMBOL_UNNAMED))
				name_function(trace, module, symbols[i].address - facts->low,
					      symbols[i].name);
		}
		found = true;
	}
	return found;
}

static bool name_from_directory(struct trace *trace, const char *path)
{
	scoped(trace) donor = NULL;
	scoped(error) not_a_recording = trace_open(path, &(struct trace_options){ 0 }, &donor);
	if (donor)
		return name_from_recording(trace, donor);

	bool found = false;
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	for (const char *name; directory && (name = g_dir_read_name(directory));) {
		g_autofree char *file = g_build_filename(path, name, NULL);
		found |= name_from_elf(trace, file);
	}
	return found;
}

struct error *with_syms_apply(struct trace *trace, const char *path)
{
	if (access(path, R_OK) != 0)
		return error_from_errno("cannot read %s", path);
	bool found = g_file_test(path, G_FILE_TEST_IS_DIR) ? name_from_directory(trace, path)
							   : name_from_elf(trace, path);
	if (!found && !trace->legacy)
		log_note("--with-syms: nothing in %s has the build id of a recorded file", path);
	return NULL;
}

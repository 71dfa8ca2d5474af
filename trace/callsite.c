#include "trace/callsite.h"

#include <inttypes.h>

#include "symbols/dwarf_info.h"
#include "trace/store.h"

// A recording holds no line tables, so they come from the binary, if it is still the same build.
struct line_table {
	struct elf_file *file;
	struct dwarf_info *dwarf; // or NULL
};

static void line_table_destroy(void *pointer)
{
	struct line_table *table = pointer;
	dwarf_info_destroy(table->dwarf);
	elf_file_destroy(table->file);
	g_free(table);
}

static const struct line_table *line_table_of(struct trace *trace, const struct trace_module *module)
{
	if (!trace->line_tables)
		trace->line_tables = g_hash_table_new_full(NULL, NULL, NULL, line_table_destroy);
	struct line_table *table = g_hash_table_lookup(trace->line_tables, module);
	if (table)
		return table;
	table = g_new0(struct line_table, 1);
	g_hash_table_insert(trace->line_tables, (void *)module, table);
	if (g_file_test(module->path, G_FILE_TEST_IS_REGULAR))
		error_destroy(elf_file_open(module->path, module->path, &table->file));
	if (table->file && g_str_equal(elf_file_facts(table->file)->build_id, module->build_id))
		table->dwarf = dwarf_info_create(table->file, NULL);
	return table;
}

char *trace_describe_callsite(struct trace *trace, const struct trace_session *session, uint64_t time,
			      uint64_t return_address)
{
	// The call may be the last instruction of its function.
	uint64_t offset = 0;
	uint32_t id = trace_find_symbol(trace, session, time, return_address - 1, &offset);
	if (id == FUNCTION_UNKNOWN)
		return g_strdup_printf("<%" PRIx64 ">", return_address);

	const struct trace_function *caller = trace_function(trace, id);
	const struct line_table *table = line_table_of(trace, caller->module);
	struct source_line line;
	if (table->dwarf &&
	    dwarf_info_line(table->dwarf, elf_file_facts(table->file)->low + caller->offset + offset, &line))
		return g_strdup_printf("%s:%u", line.file, line.line);
	return g_strdup_printf("%s+0x%" PRIx64, trace_function_name(trace, id), offset + 1);
}

char *trace_find_definition(struct trace *trace, uint32_t id, uint32_t *line)
{
	const struct trace_function *function = trace_function(trace, id);
	const struct line_table *table = function->module ? line_table_of(trace, function->module) : NULL;
	struct source_line source = { function->source_file, function->source_line };
	const char *directory = NULL;
	if (table && table->dwarf &&
	    dwarf_info_definition(table->dwarf, elf_file_facts(table->file)->low + function->offset, &source))
		directory = dwarf_info_directory(table->dwarf);
	if (!source.file)
		return NULL;
	*line = source.line;
	g_autofree char *base = g_canonicalize_filename(directory ? directory : ".", NULL);
	g_autofree char *path = g_canonicalize_filename(source.file, base);
	// The sources may have moved since the build, to where the user is.
	return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path)
						     : g_canonicalize_filename(source.file, NULL);
}

// The .sym and .dbg files of a module.

#include <stdlib.h>

#include "symbols/symbol_table.h"
#include "trace/legacy/legacy.h"

#define PATH_HEADER "# path name: "
#define BUILD_ID_HEADER "# build-id: "

struct symbol_line {
	uint64_t offset;
	const char *name;
	uint32_t size;
	bool has_size;
	char type;
};

static char *header_value(const char *text, const char *header)
{
	const char *line = g_strstr_len(text, 8192, header);
	if (!line)
		return g_strdup("");
	line += strlen(header);
	return g_strndup(line, strcspn(line, "\n"));
}

// Two modules with one base name are told apart by a suffix.
static char *suffixed_stem(const struct trace_module *module)
{
	if (*module->build_id)
		return g_strdup_printf("%s-%.4s", module->name, module->build_id);
	uint16_t sum = 0;
	for (const char *at = module->path; *at; at++)
		sum += *at;
	return g_strdup_printf("%s-%04x", module->name, sum);
}

// A library from dlopen() is listed without the build id that its suffix comes from.
static char *search_namesakes(const char *directory, const struct trace_module *module, const char *extension)
{
	g_autofree char *prefix = g_strconcat(module->name, "-", NULL);
	g_autoptr(GDir) listing = g_dir_open(directory, 0, NULL);
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		if (!g_str_has_prefix(name, prefix) || !g_str_has_suffix(name, extension))
			continue;
		g_autofree char *text = store_read_text(directory, name);
		g_autofree char *path = text ? header_value(text, PATH_HEADER) : NULL;
		if (g_strcmp0(path, module->path) == 0)
			return g_steal_pointer(&text);
	}
	return NULL;
}

static char *read_from(const char *directory, const struct trace_module *module, const char *extension)
{
	g_autofree char *stem = suffixed_stem(module);
	g_autofree char *suffixed = g_strconcat(stem, extension, NULL);
	g_autofree char *plain = g_strconcat(module->name, extension, NULL);
	char *text = store_read_text(directory, suffixed);
	if (text || !(text = store_read_text(directory, plain)))
		return text;

	g_autofree char *path = header_value(text, PATH_HEADER);
	char *better =
		strcmp(path, module->path) != 0 ? search_namesakes(directory, module, extension) : NULL;
	if (!better)
		return text;
	g_free(text);
	return better;
}

// The text stays with the trace, because names point into it.
static char *read_module_file(struct trace *trace, const struct trace_module *module, const char *extension)
{
	char *text = trace->legacy->with_syms ? read_from(trace->legacy->with_syms, module, extension) : NULL;
	return store_keep(trace, text ? text : read_from(trace->path, module, extension));
}

static bool parse_symbol_line(char *line, struct symbol_line *symbol)
{
	char *at;
	*symbol = (struct symbol_line){ .offset = strtoull(line, &at, 16) };
	if (at == line || *at++ != ' ')
		return false;
	if (g_ascii_isdigit(*at)) {
		symbol->size = strtoul(at, &at, 16);
		symbol->has_size = true;
		at += *at == ' ';
	}
	if (!at[0] || at[1] != ' ')
		return false;
	symbol->type = at[0];
	symbol->name = at + 2;
	at[2 + strcspn(at + 2, "\t")] = '\0';
	return true;
}

static int compare_offsets(const void *left, const void *right)
{
	const struct symbol_line *a = left, *b = right;
	return (a->offset > b->offset) - (a->offset < b->offset);
}

// Gives each symbol a size, and removes end marks and repeats.
static void tidy_symbols(GArray *symbols)
{
	g_array_sort(symbols, compare_offsets);
	struct symbol_line *lines = (struct symbol_line *)symbols->data;
	uint32_t kept = 0, next = 0;
	for (uint32_t i = 0; i < symbols->len; i++) {
		while (next < symbols->len && lines[next].offset <= lines[i].offset)
			next++;
		if (!lines[i].has_size && next < symbols->len)
			lines[i].size = MIN(lines[next].offset - lines[i].offset, UINT32_MAX);
		bool is_repeat = kept && lines[kept - 1].offset == lines[i].offset &&
				 lines[kept - 1].type == lines[i].type;
		if (lines[i].type != '?' && !is_repeat)
			lines[kept++] = lines[i];
	}
	g_array_set_size(symbols, kept);
}

static void read_elf_symbols(struct trace *trace, const struct trace_module *module, GArray *lines)
{
	scoped(elf_file) file = NULL;
	if (!g_file_test(module->path, G_FILE_TEST_IS_REGULAR))
		return;
	scoped(error) err = elf_file_open(module->path, module->path, &file);
	if (err || (*module->build_id && strcmp(module->build_id, elf_file_facts(file)->build_id) != 0))
		return;
	scoped(eh_frame) frames = eh_frame_create(file);
	scoped(symbol_table) table = symbol_table_create(file, frames, NULL);
	size_t count;
	const struct symbol *symbols = symbol_table_symbols(table, &count);
	for (size_t i = 0; i < count; i++) {
		struct symbol_line line = { symbols[i].address - elf_file_facts(file)->low,
					    store_string(trace, symbols[i].name), symbols[i].size, true,
					    symbols[i].type };
		g_array_append_val(lines, line);
	}
}

// uftrace saves no symbols for its own runtime and for what that links to.
static bool may_be_traced(const struct trace *trace, const struct trace_module *module)
{
	return !*module->build_id || g_strcmp0(module->path, trace->info.values[INFO_EXECUTABLE]) == 0;
}

static void load_symbols(struct trace *trace, struct trace_module *module)
{
	g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(struct symbol_line));
	char *text = read_module_file(trace, module, ".sym");
	if (text && !*module->build_id)
		module->build_id = store_keep(trace, header_value(text, BUILD_ID_HEADER));
	if (!text && may_be_traced(trace, module))
		read_elf_symbols(trace, module, symbols);
	for (char *line; (line = strsep(&text, "\n"));) {
		struct symbol_line symbol;
		if (parse_symbol_line(line, &symbol))
			g_array_append_val(symbols, symbol);
	}
	tidy_symbols(symbols);

	struct trace_function *functions =
		store_functions(trace, module, trace->functions->len, symbols->len);
	for (uint32_t i = 0; i < symbols->len; i++) {
		const struct symbol_line *symbol = &g_array_index(symbols, struct symbol_line, i);
		functions[i].symbol = symbol->name;
		functions[i].offset = symbol->offset;
		functions[i].size = symbol->size;
		functions[i].type = symbol->type;
		module->size = MAX(module->size, symbol->offset + MAX(symbol->size, 1));
	}
}

static void apply_debug_line(struct trace_function *function, char kind, char *value)
{
	if (kind == 'A') {
		function->arguments = value;
	} else if (kind == 'R') {
		function->retval = value;
	} else if (kind == 'L') {
		function->source_line = strtoul(value, &value, 10);
		function->source_file = value + (*value == ' ');
	}
}

static void load_debug_file(struct trace *trace, struct trace_module *module)
{
	char *text = read_module_file(trace, module, ".dbg");
	GString *types = g_string_new(NULL);
	uint32_t function = FUNCTION_UNKNOWN;
	for (char *line; (line = strsep(&text, "\n"));) {
		if (!line[0] || line[1] != ':' || line[2] != ' ')
			continue;
		if (line[0] == 'E')
			g_string_append_printf(types, "%s\n", line + 3);
		else if (line[0] == 'F')
			function = store_find_offset(trace, module, strtoull(line + 3, NULL, 16));
		else if (function)
			apply_debug_line(function_of(trace, function), line[0], line + 3);
	}
	module->types = store_keep(trace, g_string_free(types, false));
}

const struct trace_module *legacy_module(struct trace *trace, const char *path, const char *build_id,
					 uint64_t size)
{
	g_autofree char *key = g_strconcat(path, "\n", build_id, NULL);
	struct trace_module *module = g_hash_table_lookup(trace->legacy->modules, key);
	if (module)
		return module;

	module = store_module(trace, trace->modules->len);
	g_hash_table_insert(trace->legacy->modules, g_steal_pointer(&key), module);
	store_set_module_path(trace, module, path);
	module->build_id = store_string(trace, build_id);
	load_symbols(trace, module);
	load_debug_file(trace, module);
	if (size)
		module->size = size;
	return module;
}

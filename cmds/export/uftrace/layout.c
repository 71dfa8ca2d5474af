#include <inttypes.h>

#include "cmds/export/uftrace/writer.h"

// For a module whose own addresses are taken, as after a dlclose. Loaders leave this region alone.
#define SPARE_ADDRESSES 0x200000000000ULL
#define ADDRESS_LIMIT (1ULL << 48)
#define PAGE_SIZE 4096
#define MAX_NAME_LENGTH 200

struct placement {
	const struct trace_module *module;
	uint64_t base, end;
};

struct known_address {
	const struct trace_session *session;
	uint64_t address;
};

struct layout {
	struct trace *trace;
	GHashTable *paths;      // by module
	GHashTable *base_names; // those in use
	GPtrArray *placements;  // by session id: a GArray
	GArray *addresses;      // by function id; it also tells which functions were used
	GStringChunk *strings;
	uint64_t next_spare;
};

struct layout *address_layout_create(struct trace *trace)
{
	struct layout *layout = g_new(struct layout, 1);
	*layout = (struct layout){
		.trace = trace,
		.paths = g_hash_table_new(NULL, NULL),
		.base_names = g_hash_table_new(g_str_hash, g_str_equal),
		.placements = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
		.addresses = g_array_new(FALSE, TRUE, sizeof(struct known_address)),
		.strings = g_string_chunk_new(PAGE_SIZE),
		.next_spare = SPARE_ADDRESSES,
	};
	for (uint32_t i = 0; i < trace_session_count(trace); i++)
		g_ptr_array_add(layout->placements, g_array_new(FALSE, FALSE, sizeof(struct placement)));
	return layout;
}

void address_layout_destroy(struct layout *layout)
{
	if (!layout)
		return;
	g_hash_table_unref(layout->paths);
	g_hash_table_unref(layout->base_names);
	g_ptr_array_unref(layout->placements);
	g_array_unref(layout->addresses);
	g_string_chunk_free(layout->strings);
	g_free(layout);
}

static char *one_word(const char *text)
{
	return g_strdelimit(escape_text(ESCAPE_TERMINAL, text), " \"", '_');
}

// uftrace ends a path at a space, and finds a module's symbols by its base name.
static const char *path_of(struct layout *layout, const struct trace_module *module)
{
	char *path = g_hash_table_lookup(layout->paths, module);
	if (path)
		return path;
	g_autofree char *word = one_word(module->path);
	g_autofree char *folder = g_path_get_dirname(word);
	g_autofree char *name = g_strdelimit(g_path_get_basename(word), "/", '_');
	g_autofree char *unique = g_strdup_printf("%s/%.*s", folder, MAX_NAME_LENGTH, name);
	for (unsigned copy = 2; g_hash_table_contains(layout->base_names, strrchr(unique, '/') + 1); copy++) {
		g_free(unique);
		unique = g_strdup_printf("%s/%.*s~%u", folder, MAX_NAME_LENGTH, name, copy);
	}
	path = g_string_chunk_insert(layout->strings, unique);
	g_hash_table_insert(layout->paths, (void *)module, path);
	g_hash_table_add(layout->base_names, strrchr(path, '/') + 1);
	return path;
}

static uint64_t base_of(struct layout *layout, const struct trace_session *session, uint32_t id)
{
	const struct trace_function *function = trace_function(layout->trace, id);
	uint64_t base =
		trace_function_address(layout->trace, session, id) - function->offset - function->hook_offset;
	uint64_t size =
		(function->module->size / PAGE_SIZE + !!(function->module->size % PAGE_SIZE)) * PAGE_SIZE;
	GArray *placements = layout->placements->pdata[session->id];
	bool is_free = base >= PAGE_SIZE && base < ADDRESS_LIMIT;
	for (size_t i = 0; i < placements->len; i++) {
		const struct placement *placed = &g_array_index(placements, struct placement, i);
		if (placed->module == function->module)
			return placed->base;
		is_free &= base >= placed->end || base + size <= placed->base;
	}
	if (!is_free) {
		base = layout->next_spare;
		layout->next_spare += size;
	}
	g_array_append_vals(placements, &(struct placement){ function->module, base, base + size }, 1);
	return base;
}

uint64_t layout_address(struct layout *layout, const struct trace_session *session, uint32_t id)
{
	if (id >= layout->addresses->len)
		g_array_set_size(layout->addresses, id + 1);
	struct known_address *cached = &g_array_index(layout->addresses, struct known_address, id);
	if (cached->session != session) {
		const struct trace_function *function = trace_function(layout->trace, id);
		uint64_t base = function->module ? base_of(layout, session, id) : 0;
		*cached = (struct known_address){ session, base + function->offset + function->hook_offset };
	}
	return cached->address;
}

const char *layout_executable(struct layout *layout, const struct trace_session *session)
{
	for (uint32_t i = 0; i < trace_module_count(layout->trace); i++) {
		const struct trace_module *module = trace_module(layout->trace, i);
		if (module->function_count && g_str_equal(module->path, session->executable)) {
			base_of(layout, session, module->first_function);
			return path_of(layout, module);
		}
	}
	g_autofree char *word = one_word(session->executable);
	return g_string_chunk_insert(layout->strings, word);
}

static int compare_bases(const void *left, const void *right)
{
	uint64_t a = ((const struct placement *)left)->base, b = ((const struct placement *)right)->base;
	return (a > b) - (a < b);
}

static void write_map(struct layout *layout, const struct trace_session *session, struct file_set *files)
{
	GString *map = file_set_open(files, "sid-%016" PRIx64 ".map", session->cookie);
	GArray *placements = layout->placements->pdata[session->id];
	g_array_sort(placements, compare_bases);
	for (size_t i = 0; i < placements->len; i++) {
		const struct placement *placed = &g_array_index(placements, struct placement, i);
		g_string_append_printf(map, "%" PRIx64 "-%" PRIx64 " r-xp 00000000 00:00 0 %s\n",
				       placed->base, placed->end, path_of(layout, placed->module));
	}
	// uftrace takes what lies above the stack for the kernel.
	g_string_append(map, "7ffffffde000-7ffffffff000 rw-p 00000000 00:00 0 [stack]\n");
}

// Without a size column, which 0.13 does not know: a line of type '?' ends a symbol.
static void write_symbols(const struct trace *trace, const struct trace_module *module, GString *text)
{
	for (uint32_t i = 0; i < module->function_count; i++) {
		const struct trace_function *function = trace_function(trace, module->first_function + i);
		g_autofree char *name = escape_text(ESCAPE_TERMINAL, function->symbol);
		char type = function->type && strchr("TtwPDdv", function->type) ? function->type : 'T';
		uint64_t end = function->offset + MAX(function->size, 1);
		g_string_append_printf(text, "%016" PRIx64 " %c %s\n", function->offset, type, name);
		if (i + 1 == module->function_count ||
		    end < trace_function(trace, module->first_function + i + 1)->offset)
			g_string_append_printf(text, "%016" PRIx64 " ? __sym_end\n", end);
	}
}

static void write_specs(const struct value_list *list, const char *prefix, GString *text, GString *enums)
{
	g_autoptr(GString) specs = g_string_new(NULL);
	if (list)
		convert_specs(list, specs, enums);
	if (specs->len)
		g_string_append_printf(text, "%s: @%s\n", prefix, specs->str);
}

static void write_details(const struct layout *layout, const struct trace_module *module, GString *file)
{
	g_autoptr(GString) text = g_string_new(NULL);
	uint32_t end = MIN(module->first_function + module->function_count, layout->addresses->len);
	for (uint32_t id = module->first_function; id < end; id++) {
		const struct trace_function *function = trace_function(layout->trace, id);
		if (!g_array_index(layout->addresses, struct known_address, id).session)
			continue;
		g_autofree char *name = escape_text(ESCAPE_TERMINAL, function->symbol);
		g_string_append_printf(text, "F: %" PRIx64 " %s\n", function->offset, name);
		if (function->source_file) {
			g_autofree char *source = escape_text(ESCAPE_TERMINAL, function->source_file);
			g_string_append_printf(text, "L: %u %s\n", function->source_line, source);
		}
		write_specs(trace_value_list(layout->trace, id, SIDE_ARGUMENTS), "A", text, file);
		write_specs(trace_value_list(layout->trace, id, SIDE_RETVAL), "R", text, file);
	}
	g_string_append(file, text->str);
}

void layout_write(struct layout *layout, struct file_set *files)
{
	for (uint32_t i = 0; i < trace_session_count(layout->trace); i++)
		write_map(layout, trace_session(layout->trace, i), files);

	GHashTableIter each;
	void *key, *path;
	g_hash_table_iter_init(&each, layout->paths);
	while (g_hash_table_iter_next(&each, &key, &path)) {
		const struct trace_module *module = key;
		GString *symbols = file_set_open(files, "%s.sym", strrchr(path, '/') + 1);
		GString *details = file_set_open(files, "%s.dbg", strrchr(path, '/') + 1);
		g_string_append_printf(symbols, "# symbols: %u\n# path name: %s\n", module->function_count,
				       (char *)path);
		g_string_append_printf(details, "# path name: %s\n", (char *)path);
		write_symbols(layout->trace, module, symbols);
		write_details(layout, module, details);
	}
}

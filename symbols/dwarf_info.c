#include "symbols/dwarf_info.h"

#include <dwarf.h>

#include "abi/bisect.h"
#include "symbols/address_sort.h"
#include "symbols/debug_file.h"
#include "symbols/elf_internal.h"

struct function_range {
	uint64_t low, high;
	Dwarf_Die die;
};

struct dwarf_info {
	Dwarf *dwarf;
	GArray *ranges;    // struct function_range, in address order
	GHashTable *types; // name -> where in memory the first enum or struct of that name is
	const char *base_directory;
	GHashTable *files; // libdw's name for a source file -> ours
};

static void add_function(struct dwarf_info *info, Dwarf_Die *die)
{
	struct function_range range = { .die = *die };
	Dwarf_Addr base;
	// A function that the linker discarded is left at address 0.
	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &range.low, &range.high)) > 0;) {
		if (range.low && range.low < range.high)
			g_array_append_val(info->ranges, range);
	}
}

static void add_type(struct dwarf_info *info, Dwarf_Die *die)
{
	const char *name = dwarf_hasattr(die, DW_AT_byte_size) ? dwarf_diename(die) : NULL;
	if (name && !g_hash_table_contains(info->types, name))
		g_hash_table_insert(info->types, (char *)name, die->addr);
}

// True if functions may be defined inside it.
static bool visit_entry(struct dwarf_info *info, Dwarf_Die *die)
{
	switch (dwarf_tag(die)) {
	case DW_TAG_subprogram:
		if (dwarf_hasattr(die, DW_AT_low_pc) || dwarf_hasattr(die, DW_AT_ranges))
			add_function(info, die);
		return true;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
		add_type(info, die);
		return true;
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_lexical_block:
		return true;
	default:
		return false;
	}
}

// Moves to the next entry at this depth or above. Going up by the terminators, and not by asking each
// parent for its sibling, reads every entry once.
static bool step_over(Dwarf *dwarf, Dwarf_Die *die, size_t *depth)
{
	Dwarf_Die next;
	int result = dwarf_siblingof(die, &next);
	if (result < 0)
		return false;
	for (bool at_terminator = result > 0; at_terminator; at_terminator = !*(uint8_t *)next.addr) {
		if (!--*depth || !next.addr || !dwarf_die_addr_die(dwarf, (uint8_t *)next.addr + 1, &next) ||
		    next.cu != die->cu)
			return false;
	}
	*die = next;
	return true;
}

static void read_unit(struct dwarf_info *info, Dwarf_Die *unit)
{
	Dwarf *dwarf = dwarf_cu_getdwarf(unit->cu);
	Dwarf_Die die, child;
	if (dwarf_child(unit, &die))
		return;
	for (size_t depth = 1;;) {
		if (visit_entry(info, &die) && !dwarf_child(&die, &child)) {
			die = child;
			depth++;
		} else if (!step_over(dwarf, &die, &depth)) {
			return;
		}
	}
}

static const char *unit_directory(Dwarf_Die *unit)
{
	Dwarf_Attribute attribute;
	return dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));
}

static void read_units(struct dwarf_info *info)
{
	g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
	size_t best_count = 0;
	Dwarf_Die unit, split;
	uint8_t kind;

	for (Dwarf_CU *cu = NULL; !dwarf_get_units(info->dwarf, cu, &cu, NULL, &kind, &unit, &split);) {
		if (!unit.addr)
			continue;
		read_unit(info, kind == DW_UT_skeleton && split.addr ? &split : &unit);
		const char *directory = unit_directory(&unit);
		// Rust's standard library brings many units, built in a made-up directory.
		if (!directory || g_str_has_prefix(directory, "/rustc/"))
			continue;
		size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, directory)) + 1;
		g_hash_table_insert(counts, (char *)directory, GSIZE_TO_POINTER(count));
		if (count > best_count) {
			best_count = count;
			info->base_directory = directory;
		}
	}
}

struct dwarf_info *dwarf_info_create(struct elf_file *file, const char *search_directory)
{
	bool has_dwarf =
		elf_file_find_section(file, ".debug_info") || elf_file_find_section(file, ".zdebug_info");
	struct elf_file *source = has_dwarf ? file : debug_file_find(file, search_directory);
	Dwarf *dwarf = source ? dwarf_begin_elf(source->elf, DWARF_C_READ, NULL) : NULL;
	if (!dwarf)
		return NULL;

	struct dwarf_info *info = g_new0(struct dwarf_info, 1);
	info->dwarf = dwarf;
	info->ranges = g_array_new(false, false, sizeof(struct function_range));
	info->types = g_hash_table_new(g_str_hash, g_str_equal);
	info->files = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	read_units(info);
	sort_by_address(info->ranges);
	return info;
}

void dwarf_info_destroy(struct dwarf_info *info)
{
	if (!info)
		return;
	g_hash_table_unref(info->files);
	g_hash_table_unref(info->types);
	g_array_unref(info->ranges);
	dwarf_end(info->dwarf);
	g_free(info);
}

// The index of the first range that starts at or after `address`.
static size_t first_range_from(const struct dwarf_info *info, uint64_t address)
{
	return BISECT(i, info->ranges->len,
		      g_array_index(info->ranges, struct function_range, i).low < address);
}

// An inline function is described by every unit that uses it, and the linker kept the first one's code.
static const struct function_range *find_range(const struct dwarf_info *info, uint64_t address)
{
	size_t after = info ? first_range_from(info, address + 1) : 0;
	if (!after)
		return NULL;
	const struct function_range *ranges = (const struct function_range *)info->ranges->data;
	const struct function_range *range = &ranges[first_range_from(info, ranges[after - 1].low)];
	return address < range->high ? range : NULL;
}

bool dwarf_info_function(const struct dwarf_info *info, uint64_t entry, Dwarf_Die *ret)
{
	const struct function_range *range = find_range(info, entry);
	if (!range || range->low != entry)
		return false;
	*ret = range->die;
	return true;
}

bool dwarf_info_type(const struct dwarf_info *info, const char *name, Dwarf_Die *ret)
{
	void *place = info ? g_hash_table_lookup(info->types, name) : NULL;
	return place && dwarf_die_addr_die(info->dwarf, place, ret);
}

static const char *short_file_name(struct dwarf_info *info, Dwarf_Die *unit, const char *name)
{
	char *result = g_hash_table_lookup(info->files, name);
	if (result)
		return result;

	// Directories are relative where the build mapped its own to ".".
	const char *directory = unit_directory(unit);
	bool is_whole = g_path_is_absolute(name) || !directory || !g_path_is_absolute(directory);
	g_autofree char *joined = g_build_filename(is_whole ? "" : directory, name, NULL);
	g_autofree char *path = *joined == '/' ? g_canonicalize_filename(joined, NULL) : g_strdup(joined);
	const char *base = *path == '/' ? info->base_directory : ".";
	size_t length = base ? strlen(base) : 0;
	bool is_under_base = length && !strncmp(path, base, length) && path[length] == '/';

	result = g_strdup(is_under_base ? path + length + 1 : path);
	g_hash_table_insert(info->files, (char *)name, result);
	return result;
}

const char *dwarf_info_directory(const struct dwarf_info *info)
{
	return info->base_directory;
}

// Not dwarf_decl_file(), which takes DWARF 5's file 0 for no file.
bool dwarf_info_definition(struct dwarf_info *info, uint64_t address, struct source_line *ret)
{
	const struct function_range *range = find_range(info, address);
	if (!range)
		return false;
	Dwarf_Die die = range->die, unit;
	Dwarf_Attribute attribute;
	Dwarf_Word index;
	Dwarf_Half version;
	Dwarf_Files *files;
	int line;
	if (dwarf_decl_line(&die, &line) ||
	    dwarf_formudata(dwarf_attr_integrate(&die, DW_AT_decl_file, &attribute), &index) ||
	    !dwarf_cu_die(attribute.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
	    (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL))
		return dwarf_info_line(info, range->low, ret);

	const char *name = dwarf_filesrc(files, index, NULL, NULL);
	if (name)
		*ret = (struct source_line){ short_file_name(info, &unit, name), line };
	return name;
}

bool dwarf_info_line(struct dwarf_info *info, uint64_t address, struct source_line *ret)
{
	const struct function_range *range = find_range(info, address);
	if (!range)
		return false;
	Dwarf_Die die = range->die, unit;
	Dwarf_Line *row = dwarf_diecu(&die, &unit, NULL, NULL) ? dwarf_getsrc_die(&unit, address) : NULL;
	const char *name = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
	int line;
	if (!name || dwarf_lineno(row, &line) || line <= 0)
		return false;
	*ret = (struct source_line){ short_file_name(info, &unit, name), line };
	return true;
}

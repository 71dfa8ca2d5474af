#include "symbols/symbol_table.h"

#include <inttypes.h>
#include <stdio.h>

#include "symbols/address_sort.h"
#include "symbols/debug_file.h"
#include "symbols/elf_internal.h"

struct symbol_table {
	GArray *symbols;
	GStringChunk *names;   // those that no file holds
	struct elf_file *mini; // holds the names from MiniDebugInfo
};

// One of possibly several names for an address.
struct candidate {
	struct symbol symbol;
	uint8_t elf_type;
	bool is_hidden_version;
};

struct builder {
	struct symbol_table *table;
	struct elf_file *file;
	struct eh_frame *frames;
	GArray *candidates;
	struct elf_range plt_sections[4];
};

static bool is_function_address(const struct builder *builder, uint64_t address)
{
	for (size_t i = 0; i < G_N_ELEMENTS(builder->plt_sections); i++) {
		if (address - builder->plt_sections[i].address < builder->plt_sections[i].size)
			return false;
	}
	const struct elf_facts *facts = &builder->file->facts;
	for (size_t i = 0; i < facts->segment_count; i++) {
		// By where the segment starts, not by its bytes: a debug file has none.
		const struct elf_segment *segment = &facts->segments[i];
		uint64_t end = i + 1 < facts->segment_count ? segment[1].range.address : facts->high;
		if ((segment->flags & PF_X) && address >= segment->range.address && address < end)
			return true;
	}
	return false;
}

static bool starts_frame(const struct builder *builder, uint64_t address)
{
	struct frame_entry entry;
	return eh_frame_find(builder->frames, address, &entry) && entry.address == address;
}

// 0 for a symbol that is neither a function nor a variable of this file.
static char type_letter(const struct builder *builder, const Elf64_Sym *symbol)
{
	unsigned type = ELF64_ST_TYPE(symbol->st_info), binding = ELF64_ST_BIND(symbol->st_info);
	unsigned column = binding == STB_LOCAL ? 1 : binding == STB_WEAK ? 2 : 0;
	uint64_t address = symbol->st_value;
	if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS ||
	    address < builder->file->facts.low || address >= builder->file->facts.high)
		return 0;
	if (type == STT_OBJECT)
		return "Ddv"[column];

	// Assembly often leaves the type out.
	bool is_code = type == STT_FUNC || type == STT_GNU_IFUNC ||
		       (type == STT_NOTYPE && starts_frame(builder, address));
	return is_code && is_function_address(builder, address) ? "Ttw"[column] : 0;
}

static void add_candidates(struct builder *builder, struct elf_range symbols, struct string_table names,
			   const struct elf_dynamic *dynamic)
{
	Elf64_Sym symbol;
	for (size_t i = 0; elf_range_element(symbols, i, &symbol, sizeof(symbol)); i++) {
		struct candidate candidate = {
			.symbol = { .address = symbol.st_value,
				    .name = string_table_at(names, symbol.st_name),
				    .size = MIN(symbol.st_size, UINT32_MAX),
				    .type = type_letter(builder, &symbol),
				    .flags = dynamic ? SYMBOL_EXPORTED : 0 },
			.elf_type = ELF64_ST_TYPE(symbol.st_info),
			.is_hidden_version = dynamic && elf_dynamic_is_hidden_version(dynamic, i),
		};
		if (candidate.symbol.type && symbol.st_name && symbol.st_name < names.size)
			g_array_append_val(builder->candidates, candidate);
	}
}

static bool add_symtab(struct builder *builder, const struct elf_file *source)
{
	const struct elf_section *symtab = source ? elf_file_find_section(source, ".symtab") : NULL;
	if (!symtab || symtab->header.sh_link >= source->sections->len)
		return false;
	struct elf_range names =
		g_array_index(source->sections, struct elf_section, symtab->header.sh_link).range;
	add_candidates(builder, symtab->range, string_table_from(names), NULL);
	return true;
}

static void collect_candidates(struct builder *builder, const char *search_directory)
{
	struct elf_file *file = builder->file;
	if (!add_symtab(builder, file) && !add_symtab(builder, debug_file_find(file, search_directory))) {
		builder->table->mini = debug_file_unpack_mini(file);
		add_symtab(builder, builder->table->mini);
	}
	uint64_t size = elf_dynamic_symbol_count(&file->dynamic) * sizeof(Elf64_Sym);
	add_candidates(builder, elf_range_slice(file->dynamic.symbols, 0, size), file->dynamic.strings,
		       &file->dynamic);
}

// Lower is better known: `free` before `cfree` and `__libc_free`, `strchr` before `index`. An ifunc's
// address is that of its resolver, so it is named after the ifunc only for want of its own name.
static unsigned obscurity(const struct candidate *candidate)
{
	const struct symbol *symbol = &candidate->symbol;
	unsigned rank = !symbol_is_function(symbol);
	rank = rank << 1 | (candidate->elf_type == STT_GNU_IFUNC);
	rank = rank << 1 | (candidate->elf_type == STT_NOTYPE);
	rank = rank << 1 | (!(symbol->flags & SYMBOL_EXPORTED) || candidate->is_hidden_version);
	return rank << 1 | (symbol->type == 't' || symbol->type == 'd');
}

static unsigned name_obscurity(const struct symbol *symbol)
{
	return strspn(symbol->name, "_") << 1 | (symbol->type == 'w' || symbol->type == 'v');
}

// Names are read last: each is a cache miss, and most ties are one symbol in two tables.
static bool is_better_known(const struct candidate *left, const struct candidate *right)
{
	if (obscurity(left) != obscurity(right))
		return obscurity(left) < obscurity(right);
	if (name_obscurity(&left->symbol) != name_obscurity(&right->symbol))
		return name_obscurity(&left->symbol) < name_obscurity(&right->symbol);
	size_t left_length = strlen(left->symbol.name), right_length = strlen(right->symbol.name);
	return left_length != right_length ? left_length < right_length
					   : strcmp(left->symbol.name, right->symbol.name) < 0;
}

static bool is_fragment_name(const char *name)
{
	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		if ((g_str_has_prefix(dot, ".cold") && (dot[5] == '\0' || dot[5] == '.')) ||
		    g_str_has_prefix(dot, ".__part.") || g_str_equal(dot, ".eh"))
			return true;
	}
	return false;
}

static struct symbol merge_aliases(struct builder *builder, const struct candidate *aliases, size_t count)
{
	const struct candidate *best = aliases;
	for (size_t i = 1; i < count; i++) {
		if (is_better_known(&aliases[i], best))
			best = &aliases[i];
	}
	struct symbol symbol = best->symbol;
	for (size_t i = 0; i < count; i++) {
		symbol.flags |= aliases[i].symbol.flags;
		if (symbol_is_function(&aliases[i].symbol) == symbol_is_function(&symbol))
			symbol.size = MAX(symbol.size, aliases[i].symbol.size);
	}

	const char *version = strchr(symbol.name, '@');
	if (version && version != symbol.name)
		symbol.name =
			g_string_chunk_insert_len(builder->table->names, symbol.name, version - symbol.name);
	if (symbol_is_function(&symbol) && is_fragment_name(symbol.name))
		symbol.flags |= SYMBOL_FRAGMENT;
	return symbol;
}

static void add_unnamed(struct builder *builder, const struct frame_entry *frame, const char *module)
{
	char name[NAME_MAX + sizeof("+0x0123456789abcdef")];
	snprintf(name, sizeof(name), "%.*s+0x%" PRIx64, NAME_MAX, module,
		 frame->address - builder->file->facts.low);
	struct symbol symbol = { .address = frame->address,
				 .name = g_string_chunk_insert(builder->table->names, name),
				 .size = MIN(frame->size, UINT32_MAX),
				 .type = 't',
				 .flags = SYMBOL_UNNAMED };
	g_array_append_val(builder->table->symbols, symbol);
}

// Merges the candidates and the frames, which are both in address order.
static void choose_symbols(struct builder *builder)
{
	g_autofree char *module = g_path_get_basename(builder->file->path);
	const struct candidate *candidates = (const struct candidate *)builder->candidates->data;
	size_t count = builder->candidates->len, frame_count;
	const struct frame_entry *frames = eh_frame_entries(builder->frames, &frame_count);
	uint64_t covered_end = 0;

	for (size_t next = 0, next_frame = 0; next < count || next_frame < frame_count;) {
		if (next == count || (next_frame < frame_count &&
				      frames[next_frame].address < candidates[next].symbol.address)) {
			const struct frame_entry *frame = &frames[next_frame++];
			if (frame->address >= covered_end && is_function_address(builder, frame->address)) {
				add_unnamed(builder, frame, module);
				covered_end = frame->address + 1;
			}
			continue;
		}
		size_t first = next;
		while (next < count && candidates[next].symbol.address == candidates[first].symbol.address)
			next++;
		struct symbol symbol = merge_aliases(builder, &candidates[first], next - first);
		g_array_append_val(builder->table->symbols, symbol);
		covered_end = MAX(covered_end, symbol.address + MAX(symbol.size, 1));
	}
}

static uint64_t room_in_section(const struct elf_file *file, uint64_t address)
{
	for (size_t i = 0; i < file->sections->len; i++) {
		const GElf_Shdr *header = &g_array_index(file->sections, struct elf_section, i).header;
		if ((header->sh_flags & SHF_EXECINSTR) && address - header->sh_addr < header->sh_size)
			return header->sh_size - (address - header->sh_addr);
	}
	return elf_file_bytes_at(file, address).size;
}

static void fill_in_sizes(const struct builder *builder)
{
	struct symbol *symbols = (struct symbol *)builder->table->symbols->data;
	size_t count = builder->table->symbols->len;
	for (size_t i = 0; i < count; i++) {
		uint64_t address = symbols[i].address;
		if (symbols[i].size || !symbol_is_function(&symbols[i]))
			continue;
		struct frame_entry frame;
		uint64_t size;
		if (eh_frame_find(builder->frames, address, &frame))
			size = frame.address + frame.size - address;
		else
			size = MIN(room_in_section(builder->file, address),
				   i + 1 < count ? symbols[i + 1].address - address : UINT64_MAX);
		symbols[i].size = MIN(size, UINT32_MAX);
	}
}

struct symbol_table *symbol_table_create(struct elf_file *file, struct eh_frame *frames,
					 const char *search_directory)
{
	struct symbol_table *table = g_new0(struct symbol_table, 1);
	table->symbols = g_array_new(false, false, sizeof(struct symbol));
	table->names = g_string_chunk_new(1 << 14);

	g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));
	struct builder builder = {
		.table = table,
		.file = file,
		.frames = frames,
		.candidates = candidates,
		.plt_sections = { elf_file_section(file, ".plt"), elf_file_section(file, ".plt.got"),
				  elf_file_section(file, ".plt.sec"), elf_file_section(file, ".iplt") },
	};
	collect_candidates(&builder, search_directory);
	sort_by_address(candidates);
	choose_symbols(&builder);
	fill_in_sizes(&builder);
	return table;
}

void symbol_table_destroy(struct symbol_table *table)
{
	if (!table)
		return;
	elf_file_destroy(table->mini);
	g_string_chunk_free(table->names);
	g_array_unref(table->symbols);
	g_free(table);
}

const struct symbol *symbol_table_symbols(const struct symbol_table *table, size_t *count)
{
	*count = table->symbols->len;
	return (const struct symbol *)table->symbols->data;
}

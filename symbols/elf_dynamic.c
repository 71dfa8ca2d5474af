// The dynamic segment: what a file needs, imports, exports and relocates.
#include "symbols/elf_internal.h"

#include "symbols/address_sort.h"

#define VERSION_HIDDEN 0x8000

static const struct relocation_types {
	uint16_t machine;
	uint32_t jump_slot, glob_dat, relative, irelative;
} relocation_types[] = {
	{ EM_X86_64, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT, R_X86_64_RELATIVE, R_X86_64_IRELATIVE },
	{ EM_AARCH64, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_RELATIVE, R_AARCH64_IRELATIVE },
};

static bool next_entry(struct elf_range segment, size_t *index, Elf64_Dyn *entry)
{
	return elf_range_element(segment, (*index)++, entry, sizeof(*entry)) && entry->d_tag != DT_NULL;
}

static bool find_entry(struct elf_range segment, int64_t tag, uint64_t *value)
{
	Elf64_Dyn entry;
	for (size_t i = 0; next_entry(segment, &i, &entry);) {
		if (entry.d_tag == tag) {
			*value = entry.d_un.d_val;
			return true;
		}
	}
	return false;
}

static struct elf_range find_table(const struct elf_file *file, struct elf_range segment, int64_t tag,
				   int64_t size_tag)
{
	uint64_t address, size = UINT64_MAX;
	if (!find_entry(segment, tag, &address) ||
	    (size_tag != DT_NULL && !find_entry(segment, size_tag, &size)))
		return (struct elf_range){ 0 };
	return elf_range_slice(elf_file_bytes_at(file, address), 0, size);
}

void elf_dynamic_read(struct elf_file *file, struct elf_range segment)
{
	file->dynamic = (struct elf_dynamic){
		.strings = string_table_from(find_table(file, segment, DT_STRTAB, DT_STRSZ)),
		.symbols = find_table(file, segment, DT_SYMTAB, DT_NULL),
		.versions = find_table(file, segment, DT_VERSYM, DT_NULL),
		.gnu_hash = find_table(file, segment, DT_GNU_HASH, DT_NULL),
		.sysv_hash = find_table(file, segment, DT_HASH, DT_NULL),
		.relocations = find_table(file, segment, DT_RELA, DT_RELASZ),
		.plt_relocations = find_table(file, segment, DT_JMPREL, DT_PLTRELSZ),
		.packed_relocations = find_table(file, segment, DT_RELR, DT_RELRSZ),
	};

	Elf64_Dyn entry;
	for (size_t i = 0; next_entry(segment, &i, &entry);) {
		uint64_t value = entry.d_un.d_val;
		if (entry.d_tag == DT_NEEDED)
			g_ptr_array_add(file->needed, (char *)string_table_at(file->dynamic.strings, value));
		else if (entry.d_tag == DT_SONAME)
			file->facts.soname = string_table_at(file->dynamic.strings, value);
		else if (entry.d_tag == DT_TEXTREL || (entry.d_tag == DT_FLAGS && (value & DF_TEXTREL)))
			file->facts.has_text_relocations = true;
	}
}

// Calls `visit` for each RELA relocation.
static void visit_relocations(struct elf_file *file,
			      void (*visit)(struct elf_file *file, const struct relocation_types *types,
					    const Elf64_Rela *relocation))
{
	const struct relocation_types *types = NULL;
	for (size_t i = 0; i < G_N_ELEMENTS(relocation_types); i++) {
		if (relocation_types[i].machine == file->facts.machine)
			types = &relocation_types[i];
	}
	if (!types)
		return;

	// Some linkers count the PLT's relocations among the others as well.
	struct elf_range plt = file->dynamic.plt_relocations, others = file->dynamic.relocations;
	if (plt.size && plt.address - others.address < others.size)
		others.size = plt.address - others.address;

	Elf64_Rela relocation;
	for (size_t i = 0; elf_range_element(others, i, &relocation, sizeof(relocation)); i++)
		visit(file, types, &relocation);
	for (size_t i = 0; elf_range_element(plt, i, &relocation, sizeof(relocation)); i++)
		visit(file, types, &relocation);
}

static void add_import(struct elf_file *file, const struct relocation_types *types,
		       const Elf64_Rela *relocation)
{
	uint32_t type = ELF64_R_TYPE(relocation->r_info);
	Elf64_Sym symbol;
	if ((type != types->jump_slot && type != types->glob_dat) ||
	    !elf_range_element(file->dynamic.symbols, ELF64_R_SYM(relocation->r_info), &symbol,
			       sizeof(symbol)))
		return;

	unsigned kind = ELF64_ST_TYPE(symbol.st_info);
	struct elf_import import = {
		.slot = relocation->r_offset,
		.name = string_table_at(file->dynamic.strings, symbol.st_name),
		.is_jump_slot = type == types->jump_slot,
		.is_data = kind == STT_OBJECT || kind == STT_COMMON || kind == STT_TLS,
	};
	if (*import.name)
		g_array_append_val(file->imports, import);
}

const struct elf_import *elf_file_imports(struct elf_file *file, size_t *count)
{
	if (!file->imports) {
		file->imports = g_array_new(false, false, sizeof(struct elf_import));
		visit_relocations(file, add_import);
		sort_by_address(file->imports);
	}
	*count = file->imports->len;
	return (const struct elf_import *)file->imports->data;
}

static void add_relative(struct elf_file *file, const struct relocation_types *types,
			 const Elf64_Rela *relocation)
{
	uint32_t type = ELF64_R_TYPE(relocation->r_info);
	if (type == types->relative || type == types->irelative)
		g_array_append_vals(file->relocated_pointers, &relocation->r_addend, 1);
}

static void add_stored_pointer(struct elf_file *file, uint64_t place)
{
	uint64_t pointer;
	if (elf_range_element(elf_file_bytes_at(file, place), 0, &pointer, sizeof(pointer)))
		g_array_append_val(file->relocated_pointers, pointer);
}

// An even RELR entry is a place; an odd one is a bitmap of the 63 places that follow.
static void add_packed_relatives(struct elf_file *file)
{
	uint64_t entry, place = 0;
	for (size_t i = 0; elf_range_element(file->dynamic.packed_relocations, i, &entry, sizeof(entry));
	     i++) {
		if (!(entry & 1)) {
			add_stored_pointer(file, entry);
			place = entry + sizeof(entry);
			continue;
		}
		for (int bit = 1; bit < 64; bit++, place += sizeof(entry)) {
			if (entry >> bit & 1)
				add_stored_pointer(file, place);
		}
	}
}

const uint64_t *elf_file_relocated_pointers(struct elf_file *file, size_t *count)
{
	if (!file->relocated_pointers) {
		file->relocated_pointers = g_array_new(false, false, sizeof(uint64_t));
		visit_relocations(file, add_relative);
		add_packed_relatives(file);
	}
	*count = file->relocated_pointers->len;
	return (const uint64_t *)file->relocated_pointers->data;
}

bool elf_dynamic_is_hidden_version(const struct elf_dynamic *dynamic, size_t index)
{
	Elf64_Versym version;
	return elf_range_element(dynamic->versions, index, &version, sizeof(version)) &&
	       (version & VERSION_HIDDEN);
}

// 0 past the end.
static uint32_t word_at(struct elf_range range, uint64_t index)
{
	uint32_t word = 0;
	elf_range_element(range, index, &word, sizeof(word));
	return word;
}

struct gnu_hash {
	uint32_t bucket_count, first_symbol;
	struct elf_range buckets, chains;
};

static struct gnu_hash read_gnu_hash(struct elf_range table)
{
	uint64_t buckets = 4 * sizeof(uint32_t) + (uint64_t)word_at(table, 2) * sizeof(uint64_t);
	uint64_t buckets_size = (uint64_t)word_at(table, 0) * sizeof(uint32_t);
	struct gnu_hash hash = { .first_symbol = word_at(table, 1),
				 .buckets = elf_range_slice(table, buckets, buckets_size),
				 .chains = elf_range_slice(table, buckets + buckets_size, UINT64_MAX) };
	hash.bucket_count = hash.buckets.size / sizeof(uint32_t);
	return hash;
}

// The index just past the chain that starts at symbol `index`.
static uint64_t gnu_chain_end(const struct gnu_hash *hash, uint64_t index)
{
	uint32_t link = 0;
	while (index && !(link & 1) &&
	       elf_range_element(hash->chains, index - hash->first_symbol, &link, sizeof(link)))
		index++;
	return index;
}

size_t elf_dynamic_symbol_count(const struct elf_dynamic *dynamic)
{
	if (!dynamic->gnu_hash.size)
		return word_at(dynamic->sysv_hash, 1);

	struct gnu_hash hash = read_gnu_hash(dynamic->gnu_hash);
	uint32_t last_chain = 0;
	for (uint32_t i = 0; i < hash.bucket_count; i++)
		last_chain = MAX(last_chain, word_at(hash.buckets, i));
	return gnu_chain_end(&hash, last_chain);
}

struct export_search {
	const struct elf_file *file;
	const char *name;
	bool defined;
	uint64_t address;
	struct elf_range function;
};

static void consider_export(struct export_search *search, uint64_t index)
{
	const struct elf_dynamic *dynamic = &search->file->dynamic;
	Elf64_Sym symbol;
	if (!elf_range_element(dynamic->symbols, index, &symbol, sizeof(symbol)) ||
	    symbol.st_shndx == SHN_UNDEF ||
	    strcmp(string_table_at(dynamic->strings, symbol.st_name), search->name) != 0)
		return;

	search->defined = true;
	search->address = symbol.st_value;
	if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && !elf_dynamic_is_hidden_version(dynamic, index))
		search->function = elf_range_slice(elf_file_bytes_at(search->file, symbol.st_value), 0,
						   MAX(symbol.st_size, 1));
}

static void search_gnu_hash(struct export_search *search)
{
	struct gnu_hash hash = read_gnu_hash(search->file->dynamic.gnu_hash);
	if (!hash.bucket_count)
		return;
	uint64_t first = word_at(hash.buckets, elf_gnu_hash(search->name) % hash.bucket_count);
	for (uint64_t index = first, end = gnu_chain_end(&hash, first); index < end; index++)
		consider_export(search, index);
}

static void search_sysv_hash(struct export_search *search)
{
	struct elf_range table = search->file->dynamic.sysv_hash;
	uint64_t bucket_count = word_at(table, 0);
	if (!bucket_count)
		return;
	uint32_t index = word_at(table, 2 + elf_hash(search->name) % bucket_count);
	// A garbled chain may be a loop.
	for (uint64_t steps = table.size / sizeof(uint32_t); index && steps; steps--) {
		consider_export(search, index);
		index = word_at(table, 2 + bucket_count + index);
	}
}

static struct export_search search_exports(const struct elf_file *file, const char *name)
{
	struct export_search search = { .file = file, .name = name };
	if (file->dynamic.gnu_hash.size)
		search_gnu_hash(&search);
	else
		search_sysv_hash(&search);
	return search;
}

uint64_t elf_file_export_address(struct elf_file *file, const char *name)
{
	return search_exports(file, name).address;
}

struct elf_range elf_file_find_export(struct elf_file *file, const char *name, bool *defined)
{
	struct export_search search = search_exports(file, name);
	if (defined)
		*defined = search.defined;
	return search.function;
}

uint64_t elf_file_pointer_at(const struct elf_file *file, uint64_t address)
{
	Elf64_Rela relocation;
	for (size_t i = 0; elf_range_element(file->dynamic.relocations, i, &relocation, sizeof(relocation));
	     i++)
		if (relocation.r_offset == address)
			return relocation.r_addend;
	uint64_t pointer = 0;
	elf_range_element(elf_file_bytes_at(file, address), 0, &pointer, sizeof(pointer));
	return pointer;
}

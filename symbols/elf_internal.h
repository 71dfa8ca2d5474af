// What the files of symbols/ know of an ELF file beyond elf_file.h.
#pragma once

#include <gelf.h>
#include <string.h>

#include "symbols/elf_file.h"

// Ends in a NUL, unless it is empty.
struct string_table {
	const char *text;
	uint64_t size;
};

struct elf_section {
	const char *name;
	GElf_Shdr header;
	struct elf_range range; // empty where the file does not hold the contents
};

// The tables that the dynamic segment points to. One of unknown size runs to its segment's end.
struct elf_dynamic {
	struct string_table strings;
	struct elf_range symbols, versions, gnu_hash, sysv_hash;
	struct elf_range relocations, plt_relocations, packed_relocations;
};

struct elf_file {
	struct elf_facts facts;
	Elf *elf;
	void *owned_image;
	struct elf_range image;
	struct elf_range frame_header; // PT_GNU_EH_FRAME
	struct elf_dynamic dynamic;
	char *path, *build_id;
	GArray *segments; // struct elf_segment
	GArray *sections; // struct elf_section, by index
	GPtrArray *needed;

	// Filled on first use.
	GArray *imports, *relocated_pointers;
	struct elf_file *debug_file;
	bool searched_for_debug_file;
};

// Takes `image`, which came from g_malloc(), even on failure.
struct error *elf_file_open_image(void *image, size_t size, const char *path, struct elf_file **ret);
const struct elf_section *elf_file_find_section(const struct elf_file *file, const char *name);

void elf_dynamic_read(struct elf_file *file, struct elf_range segment);
size_t elf_dynamic_symbol_count(const struct elf_dynamic *dynamic);
// True for a version other than the default one: name@VERSION, not name@@VERSION.
bool elf_dynamic_is_hidden_version(const struct elf_dynamic *dynamic, size_t index);

// At most `size` bytes from `offset`.
static inline struct elf_range elf_range_slice(struct elf_range range, uint64_t offset, uint64_t size)
{
	if (offset >= range.size)
		return (struct elf_range){ 0 };
	return (struct elf_range){ range.address + offset, MIN(size, range.size - offset),
				   range.bytes + offset };
}

// Copies element `index` of an array, which a garbled file may have misaligned.
static inline bool elf_range_element(struct elf_range range, uint64_t index, void *element, size_t size)
{
	if (index >= range.size / size)
		return false;
	memcpy(element, range.bytes + index * size, size);
	return true;
}

static inline struct string_table string_table_from(struct elf_range range)
{
	const uint8_t *last = range.size ? memrchr(range.bytes, 0, range.size) : NULL;
	return (struct string_table){ (const char *)range.bytes, last ? last - range.bytes + 1 : 0 };
}

static inline const char *string_table_at(struct string_table table, uint64_t offset)
{
	return offset < table.size ? table.text + offset : "";
}

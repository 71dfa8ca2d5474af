// A mapped ELF file. Addresses are link-time virtual addresses. Opening reads only the headers, so
// it is cheap for any size of file. Everything returned lives as long as the file.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "utils/error.h"

struct elf_file;

struct elf_range {
	uint64_t address;
	uint64_t size; // of `bytes`
	const uint8_t *bytes;
};

struct elf_segment {
	struct elf_range range; // the part that the file holds
	uint32_t flags;         // PF_*
};

struct elf_facts {
	const char *path;
	const char *build_id;    // hex, or ""
	const char *soname;      // or NULL
	const char *interpreter; // or NULL
	const char *const *needed;
	uint16_t machine;
	bool is_64bit;
	bool is_position_independent;
	bool has_text_relocations;
	uint64_t entry;
	uint64_t low, high; // page-aligned bounds of the loadable segments
	const struct elf_segment *segments;
	size_t segment_count;
};

// A GOT slot that the loader fills with a symbol's address.
struct elf_import {
	uint64_t slot;
	const char *name;
	bool is_jump_slot; // otherwise GLOB_DAT
	bool is_data;      // the symbol is known not to be a function
};

// `open_path` is where to read it, such as a path under /proc; `path` is what to call it.
struct error *elf_file_open(const char *open_path, const char *path, struct elf_file **ret);
void elf_file_destroy(struct elf_file *file);
DEFINE_SCOPED(elf_file, elf_file_destroy)

const struct elf_facts *elf_file_facts(const struct elf_file *file);

// The file's bytes from `address` to the end of its segment; size 0 if there are none.
struct elf_range elf_file_bytes_at(const struct elf_file *file, uint64_t address);
// Size 0 if there is no such section.
struct elf_range elf_file_section(const struct elf_file *file, const char *name);

// These three read the dynamic segment, so they need no section headers.
const struct elf_import *elf_file_imports(struct elf_file *file, size_t *count); // in slot order
// The addresses that RELATIVE, IRELATIVE and RELR relocations store.
const uint64_t *elf_file_relocated_pointers(struct elf_file *file, size_t *count);
// What the file stores at `address`, if that points into the file itself. It searches every relocation.
uint64_t elf_file_pointer_at(const struct elf_file *file, uint64_t address);
// The default version of an exported plain function (no ifunc), by the hash table; else size 0.
// `defined` (may be NULL) says whether the file exports the name at all, as any kind of symbol.
struct elf_range elf_file_find_export(struct elf_file *file, const char *name, bool *defined);
// Of an exported function or variable; 0 if there is none.
uint64_t elf_file_export_address(struct elf_file *file, const char *name);

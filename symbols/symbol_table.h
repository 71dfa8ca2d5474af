// The functions and variables of one ELF file, from every source there is: its symbol tables, a
// separate debug file, MiniDebugInfo, and .eh_frame for functions that none of those names.
#pragma once

#include "symbols/eh_frame.h"
#include "symbols/elf_file.h"

enum symbol_flag {
	SYMBOL_UNNAMED = 1 << 0,  // known from .eh_frame alone, and named module+0xoffset
	SYMBOL_FRAGMENT = 1 << 1, // by its name, a part split off another function: f.cold
	SYMBOL_EXPORTED = 1 << 2, // in the dynamic symbol table
};

struct symbol {
	uint64_t address;
	const char *name; // mangled, without a version
	uint32_t size;
	char type; // T t w: global, local, weak function; D d v: data
	uint8_t flags;
};

struct symbol_table;

// `search_directory` (may be NULL) is also searched for an unstripped copy, as for --with-syms.
struct symbol_table *symbol_table_create(struct elf_file *file, struct eh_frame *frames,
					 const char *search_directory);
void symbol_table_destroy(struct symbol_table *table);
DEFINE_SCOPED(symbol_table, symbol_table_destroy)

// In address order, one for each address: of aliases, the name that users know. No PLT entries.
const struct symbol *symbol_table_symbols(const struct symbol_table *table, size_t *count);

static inline bool symbol_is_function(const struct symbol *symbol)
{
	return symbol->type == 'T' || symbol->type == 't' || symbol->type == 'w';
}

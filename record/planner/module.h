// One ELF file of the traced processes: its functions and its code. None of this depends on the filters.
#pragma once

#include "plan/survey.h"
#include "record/planner/details.h"
#include "record/store.h"

struct module_function {
	const char *name;
	const char *library;     // type P: the file that defines it, once known
	struct routine *routine; // NULL unless it is code, and was surveyed
	uint32_t offset;
	uint32_t size;
	char type;     // as in symbol_record
	uint8_t flags; // enum symbol_flag
	uint8_t patch_status;
};

struct module {
	uint32_t id;
	bool is_executable;
	struct elf_file *file;
	const struct elf_facts *facts;
	struct eh_frame *frames;
	GArray *event_sites; // struct event_site

	struct survey *survey;
	bool is_fully_surveyed;

	// Set once the module needs function ids.
	struct symbol_table *symbols;
	struct module_function *functions; // in address order, library calls included
	size_t function_count;
	uint32_t first_function;
	struct module_details *details; // may be NULL

	GHashTable *return_users; // address -> whether that function looks at its return address
};

struct module *module_create(struct elf_file *file, uint32_t id, bool is_executable);
void module_destroy(struct module *module);

void module_load_symbols(struct module *module, const char *search_directory);
// Surveys every function, which needs the symbols, or only the ones in `ranges` (of struct elf_range).
void module_survey(struct module *module, const GArray *ranges, bool finds_imports);
// Needs the symbols and the survey.
void module_list_functions(struct module *module);

struct module_function *module_function_at(const struct module *module, uint32_t offset);
// The offset that stands for a library call: its PLT entry, or its GOT slot.
uint32_t module_import_offset(const struct module *module, const struct import_use *use);
// Exported or not. Size 0 if there is none.
struct elf_range module_find_function(const struct module *module, const char *name);
bool module_function_uses_return(struct module *module, uint64_t address);
bool module_is_named(const struct module *module, const char *prefix);

void module_store(const struct module *module, struct store *store);

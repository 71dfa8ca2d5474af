// Turns DWARF types into formats and layouts, and collects the text that defines the enums and structs.
#pragma once

#include <elfutils/libdw.h>

#include "values/signature.h"

#define STRUCT_MAX_BYTES 128 // of one struct, that are recorded

enum string_kind {
	STRING_NONE,
	STRING_CHAR,     // plain char, so that a pointer to it is a string
	STRING_STD,      // libstdc++'s std::string
	STRING_DECLARED, // some std::string, without its members
	STRING_VIEW,
	STRING_STR,
};

struct type_facts {
	struct value_spec spec; // for the type's bytes, as in a struct
	struct type_layout layout;
	enum string_kind string;
	uint32_t element_count; // of an array, whose `spec` is for one element
	bool has_members;       // to show
};

struct dwarf_types;

struct dwarf_types *dwarf_types_create(void);
void dwarf_types_destroy(struct dwarf_types *types);

// The result lives as long as `types`.
const struct type_facts *dwarf_types_describe(struct dwarf_types *types, Dwarf_Die *type);
bool dwarf_types_has_name(const struct dwarf_types *types, const char *name);
const char *dwarf_types_text(const struct dwarf_types *types); // for value_types_add()

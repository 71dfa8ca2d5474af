// A function's signature, from its DWARF entry.
#pragma once

#include "values/dwarf_types.h"

struct signature_request {
	Dwarf_Die die;
	const char *symbol; // mangled
	uint64_t address;
	bool is_local;
	bool expand_structs; // follow pointers to structs
};

// Replaces the contents of `signature`, whose `parameters` the caller has created.
void dwarf_signature_read(struct dwarf_types *types, struct signature_request *request,
			  struct signature *signature);

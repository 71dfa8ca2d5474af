// Where DWARF puts a parameter at the first instruction of its function.
#pragma once

#include <elfutils/libdw.h>

#include "values/signature.h"

struct entry_location dwarf_location_at_entry(Dwarf_Die *function, Dwarf_Die *parameter, uint64_t entry,
					      uint64_t size);

// What kind of C++ or Rust class a DWARF type is.
#pragma once

#include "values/dwarf_types.h"

// Whether the class itself, apart from its members and bases, is "non-trivial for the purposes of
// calls" in the words of the Itanium C++ ABI.
bool dwarf_class_is_pinned(Dwarf_Die *type);
enum string_kind dwarf_class_string_kind(Dwarf_Die *type);

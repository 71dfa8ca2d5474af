// The specs of well-known library functions, for when there is no DWARF.
#pragma once

#include "values/rules.h"

// `symbol` is mangled. NULL if the function is unknown or has no such values; else free with g_free.
char *prototype_specs(const char *symbol, enum value_side side);
// The line that defines a built-in enum for value_types_add(), or NULL. Free with g_free.
char *prototype_type_definition(const char *name);

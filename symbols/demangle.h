// C++ and Rust names.
#pragma once

#include <stdbool.h>

enum demangle_mode {
	DEMANGLE_SIMPLE, // scopes and the name: no parameters, template arguments or clone suffixes
	DEMANGLE_FULL,
	DEMANGLE_NONE,
};

// The caller frees the result with g_free(). A name that is not mangled comes back as a copy.
char *demangle(const char *name, enum demangle_mode mode);

// If false, demangle() gives the name back as it is, in every mode.
static inline bool may_be_mangled(const char *name)
{
	return name[0] == '_';
}

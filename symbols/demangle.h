// C++ and Rust names.
#pragma once

enum demangle_mode {
	DEMANGLE_SIMPLE, // scopes and the name: no parameters, template arguments or clone suffixes
	DEMANGLE_FULL,
	DEMANGLE_NONE,
};

// The caller frees the result with g_free(). A name that is not mangled comes back as a copy.
char *demangle(const char *name, enum demangle_mode mode);

// The printers behind demangle(). Each appends to `to`, and is false for a name that is not its kind.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// Back references let a short name stand for text of any length.
#define DEMANGLE_MAX_TEXT (1U << 20)

bool demangle_cxx_simple(const char *name, GString *to);

bool demangle_is_rust_legacy(const char *name);
void demangle_rust_legacy_simple(const char *name, GString *to);
// Shortens the full text of a v0 name in place.
void demangle_rust_v0_shorten(GString *text);

// Rebuilds the specs that the original uftrace used while it recorded.
#pragma once

#include "utils/pattern.h"
#include "values/types.h"

struct legacy_values;

// The text after each "KEY:" in the info file; NULL where the line is absent.
struct legacy_value_lines {
	const char *argspec, *retspec;
	const char *argauto, *retauto, *enumauto;
	bool auto_args;
	enum pattern_syntax syntax;
};

struct legacy_function {
	const char *symbol;      // mangled
	const char *module_path; // of the file that holds the function or the PLT entry
	bool is_plt;
	const char *debug_arguments; // the text after "A: " in the module's .dbg, or NULL
	const char *debug_retval;    // likewise "R: "
};

struct legacy_values *legacy_values_create(const struct legacy_value_lines *lines);
void legacy_values_destroy(struct legacy_values *values);
DEFINE_SCOPED(legacy_values, legacy_values_destroy)

// The enums of "enumauto": the fallback for each module's own types, which are its "E: " lines.
const struct value_types *legacy_values_types(const struct legacy_values *values);

// Spec texts for value_list_parse(), or NULL. They live as long as `values`.
void legacy_values_resolve(struct legacy_values *values, const struct legacy_function *function,
			   const char **arguments, const char **retval);

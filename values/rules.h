// Decides which values each function records: -A, -R and -a. The reader of uftrace's own directories
// asks here too, because their payloads can only be read with the specs that their recorder chose.
#pragma once

#include "symbols/demangle.h"
#include "utils/pattern.h"
#include "values/spec.h"

struct value_rules;

enum value_side {
	SIDE_ARGUMENTS,
	SIDE_RETVAL,
	SIDE_COUNT,
};

struct value_function {
	const char *name;        // demangled, in the mode given to value_rules_create()
	const char *module_path; // of the file that holds the function or the PLT entry
	bool is_plt;
	// The specs that the function's type implies, as text that is borrowed until the next call; or
	// NULL. Called only if an item without specs, or -a, applies.
	const char *(*automatic)(void *context, enum value_side side);
	void *context;
};

struct value_rules *value_rules_create(enum pattern_syntax syntax, enum demangle_mode mode);
void value_rules_destroy(struct value_rules *rules);
DEFINE_SCOPED(value_rules, value_rules_destroy)

// Adds the ';'-separated items of a -A or a -R. After an error, the other items still hold.
struct error *value_rules_add(struct value_rules *rules, enum value_side side, const char *items);
void value_rules_set_automatic(struct value_rules *rules);    // -a
bool value_rules_have_items(const struct value_rules *rules); // if not, names are never looked at

// Replaces the contents of `specs`.
void value_rules_resolve(struct value_rules *rules, const struct value_function *function,
			 enum value_side side, GArray *specs);

// Every spec that an item spells out. The caller frees the array.
GArray *value_rules_explicit_specs(const struct value_rules *rules);

// At the end: if some item has matched nothing, offer every name, and then report those items.
bool value_rules_have_unmatched(const struct value_rules *rules);
void value_rules_offer(struct value_rules *rules, const char *name);
void value_rules_report_unmatched(const struct value_rules *rules);

// Filters and triggers, compiled to one rule for each function. The recorder and the walk both ask
// here, and both then run abi/filter.h.
#pragma once

#include "abi/filter.h"
#include "symbols/demangle.h"
#include "trace/filter_options.h"
#include "utils/error.h"

struct rules;

struct function_facts {
	const char *name;        // as shown, in the mode given to rules_create()
	const char *module_path; // of the file that holds the function or the PLT entry
	const char *soname;      // or NULL
	const char *source_file; // or NULL
	uint32_t size;           // 16 for a PLT entry
	bool is_plt;
};

// What a trigger asks for beyond the filter step.
struct rule_extras {
	const char *color; // a static string, or NULL
};

struct error *rules_create(const struct filter_options *options, enum demangle_mode mode, struct rules **ret);
// Adds more options to running rules, which is what `clear` is for. Only their items are used.
struct error *rules_add(struct rules *rules, const struct filter_options *options);
void rules_set_depth(struct rules *rules, uint32_t depth);
void rules_destroy(struct rules *rules);
DEFINE_SCOPED(rules, rules_destroy)

// Fills `rule`, and `extras` unless that is NULL. Remembers which items have matched.
void rules_judge(struct rules *rules, const struct function_facts *facts, struct filter_rule *rule,
		 struct rule_extras *extras);

// No item, -D, -Z, -t or --no-libcall: every call is kept.
bool rules_are_empty(const struct rules *rules);
// If false, rules_judge() does not look at the name, which may then be NULL. Likewise the source file.
bool rules_need_names(const struct rules *rules);
bool rules_need_source_files(const struct rules *rules);
// Every enum rule_flag that some item can set.
uint32_t rules_possible_flags(const struct rules *rules);
bool rules_have_conditions(const struct rules *rules);

// These depend on the functions judged so far: a filter that has matched nothing is void.
struct filter_settings rules_settings(const struct rules *rules); // opt_in: a -F has matched
bool rules_callers_only(const struct rules *rules);               // a -C has matched
bool rules_matched_location(const struct rules *rules);           // a -L has matched
// For functions that are known only once they run: every -F and -C counts as having matched.
void rules_expect_matches(struct rules *rules);

// The value words of the triggers, as items for -A ("f@arg1/s,fparg1,module", or "f" for
// auto-args) and for -R. Arrays of strings, never NULL.
const GPtrArray *rules_argument_items(const struct rules *rules);
const GPtrArray *rules_retval_items(const struct rules *rules);

// At the end: if some item has matched nothing, offer every function again, for the nearest
// names, and then report those items on stderr.
bool rules_have_unmatched(const struct rules *rules);
void rules_offer(struct rules *rules, const struct function_facts *facts);
void rules_report_unmatched(struct rules *rules);

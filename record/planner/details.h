// What the recorder works out for each function beyond its name: which values to record, how to
// capture them, and where the function is defined.
#pragma once

#include "abi/capture.h"
#include "symbols/symbol_table.h"
#include "trace/rules.h"

// The rows are in cmds/options/values.c.
struct value_options {
	GPtrArray *arguments; // -A
	GPtrArray *retvals;   // -R
	bool automatic;       // -a
	bool expand_structs;
};

struct details_config {
	const struct value_options *values;
	const struct rules *rules; // for the value words of -T, and for -L
	enum pattern_syntax syntax;
	enum demangle_mode demangle;
	bool source_lines;     // --srcline. Values and -L imply it
	const char *with_syms; // or NULL
};

struct detail_request {
	const char *name;  // mangled
	uint64_t address;  // link-time; unused for a library call
	char type;         // as in symbol_record. Variables are skipped
	bool wants_values; // false for a function that is not hooked, or by -finstrument-functions
};

struct value_plan {
	const char *specs; // for detail_record; NULL if nothing is recorded
	const struct capture_step *steps;
	uint32_t step_count; // may be 0 only where `specs` is NULL
};

struct function_details {
	const char *source_file; // or NULL
	uint32_t source_line;
	struct value_plan arguments, retval;
};

// Owns all that it points to. Functions with equal specs share one `steps` pointer.
struct module_details {
	struct function_details *functions; // one for each request
	char *types;                        // for module_record
	GStringChunk *strings;
	GHashTable *plans;
};

struct details;

// *ret is NULL if the options ask for no details. Fails on a malformed -A or -R.
struct error *details_create(const struct details_config *config, struct details **ret);
void details_destroy(struct details *details);
DEFINE_SCOPED(details, details_destroy)

bool details_have_values(const struct details *details);          // accepts NULL
struct value_rules *details_value_rules(struct details *details); // NULL unless it has values

struct module_details *details_for_module(struct details *details, struct elf_file *file,
					  const struct detail_request *requests, size_t count);
void module_details_destroy(struct module_details *module);
DEFINE_SCOPED(module_details, module_details_destroy)

// When the recording ends: says which -A and -R items matched nothing, with the nearest names.
void details_report_unmatched(struct details *details);

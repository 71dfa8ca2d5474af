// One PATTERN@WORD,WORD... of a filter or trigger option.
#pragma once

#include "trace/rules.h"

struct suggest;

// What `clear` can remove besides the flags of enum rule_flag.
enum clear_flag {
	CLEAR_CONDITION = 1 << 24,
	CLEAR_COLOR = 1 << 25,
	CLEAR_READS = 1 << 26,
	CLEAR_ARGUMENTS = 1 << 27,
	CLEAR_RETVAL = 1 << 28,
};

#define RULE_FLAG_MASK (CLEAR_CONDITION - 1)

struct item {
	const char *option; // such as "-F"
	char *text;         // as typed
	struct pattern *pattern;
	char *module; // or NULL
	struct filter_rule rule;
	struct rule_extras extras;
	uint32_t cleared;
	GString *values[2]; // the words for -A and for -R, or NULL
	bool has_matched;
	struct suggest *suggest;
};

// `implied` holds the flags that the option itself stands for.
struct error *item_parse(const char *option, const char *text, uint32_t implied, enum pattern_syntax syntax,
			 enum demangle_mode mode, struct item **ret);
// -L: a path, or a pattern for one.
struct error *item_parse_location(const char *text, enum pattern_syntax syntax, struct item **ret);
void item_destroy(struct item *item);
DEFINE_SCOPED(item, item_destroy)

bool item_matches(const struct item *item, const struct function_facts *facts);
bool item_matches_location(const struct item *item, const char *path);
bool module_is_kernel(const char *module); // an item's, which may be NULL

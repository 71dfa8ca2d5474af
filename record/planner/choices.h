// -P and -U: which functions to patch.
#pragma once

#include "record/planner/module.h"
#include "utils/pattern.h"

enum choice {
	CHOICE_NONE,
	CHOICE_PATCH,
	CHOICE_UNPATCH,
};

struct choices;

struct choices *choices_create(enum demangle_mode demangle);
void choices_destroy(struct choices *choices);
// Items are PATTERN[@MODULE], with a '!' in front for -U. `items` may be NULL.
void choices_add(struct choices *choices, const GPtrArray *items, enum pattern_syntax syntax);

bool choices_patch_anything(const struct choices *choices);
// Picks out the items for this module, which the next calls then use. True if any of them is a -P.
bool choices_enter_module(struct choices *choices, const struct module *module);
enum choice choices_judge(struct choices *choices, const struct module_function *function);

// Names the items that have matched nothing in `modules`, and the nearest names.
void choices_report_unmatched(struct choices *choices, const GPtrArray *modules);

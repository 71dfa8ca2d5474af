// Works out an event's fields, and how libmcount gets them, from a marker's format or an SDT probe's
// operands.
#pragma once

#include "abi/tracepoint.h"
#include "trace/event_type.h"

struct recipe {
	struct probe_recipe *steps; // its event is for the caller to set
	struct event_field fields[PROBE_MAX_FIELDS];
	uint32_t field_count;
	char *problem; // why some values are left out, or NULL
};

void recipe_clear(struct recipe *recipe);
#define scoped_recipe __attribute__((cleanup(recipe_clear))) struct recipe

void recipe_from_format(struct recipe *recipe, const char *format);

// Gives a symbol's distance from the probe. False if it is unknown.
typedef bool symbol_finder(void *context, const char *symbol, int64_t *distance);
// `specs` (struct value_spec) override how arguments are shown.
void recipe_from_operands(struct recipe *recipe, const char *operands, const GArray *specs,
			  symbol_finder *find, void *context);

// `names` has one for each field.
void recipe_from_tracepoint(struct recipe *recipe, const struct tracepoint_query *query,
			    const char *const *names);

// The planner's insides, for the files that implement planner.h.
#pragma once

#include "record/planner/planner.h"

// What has been worked out for a module under the present options.
struct entry {
	struct hooking *hooking;
	GHashTable *plans; // import modes (GBytes) -> struct published_plan
	struct published_plan sites, idle;
};

struct planner {
	struct policy policy;
	struct segment *segment;
	struct store *store;
	GPtrArray *modules;
	GPtrArray *entries;              // by module id
	GHashTable *by_file;             // identity text -> module
	GPtrArray *site_pages;           // by function id / SITES_PER_PAGE: the entry
	GPtrArray *retired;              // hookings whose rules may still be in use
	struct python_functions *python; // or NULL
};

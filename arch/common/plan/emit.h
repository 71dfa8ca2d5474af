// Writes the stubs and the edits for a layout.
#pragma once

#include "abi/plan.h"
#include "plan/layout.h"

// What a stub does before it goes on to the function.
struct stub_hooks {
	uint32_t function; // its id; 0 to record nothing
	bool is_general;
	bool may_be_muted;
	bool may_be_counted;
	enum hook wrapper; // HOOK_ENTER for none
	uint32_t helper;   // if not 0, the offset of a function that the wrapper gets as its fifth argument
};

struct stub_source {
	struct stub_hooks (*for_entry)(void *context, uint32_t offset);
	struct stub_hooks (*for_import)(void *context, const struct import_use *use); // function 0: leave it
	void *context;
};

struct patch {
	GByteArray *stubs;
	GArray *module_fixups; // as in struct plan
	GArray *thread_fixups;
	GArray *edits;
	GArray *places;
	GArray *islands;
	GArray *counter_stubs; // by function
};

struct patch *patch_create(const struct layout *layout, const struct stub_source *source);
void patch_destroy(struct patch *patch);
DEFINE_SCOPED(patch, patch_destroy)

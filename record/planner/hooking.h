// Decides which of a module's functions are hooked, and how.
#pragma once

#include "abi/plan.h"
#include "plan/emit.h"
#include "record/events/probes.h"
#include "record/job.h"
#include "record/planner/choices.h"
#include "record/planner/runtime.h"

// What all modules share.
struct policy {
	const struct job *job;
	struct rules *rules;
	struct details *details; // may be NULL
	struct choices *choices;
	struct event_policy events;
	bool patches_executables; // those that have no instrumentation
	bool mutes_in_stubs;      // the filters may close, so stubs check for that first
	bool is_idle;             // tracing is off, so plans hook nothing
	uint32_t next_function;
};

struct hooking {
	struct module *module;
	enum walked_code walked;
	GArray *intercepts;
	struct layout *layout;
	GArray *semaphores;
	struct site *sites;           // one for each function; `steps` is not set
	GHashTable *sees_real_return; // offsets of the functions that are patched for that
	bool may_be_muted;
	bool may_be_counted;
	uint32_t asked, patched;
	bool was_patched_by_choice; // and not only where the compiler put calls
};

// `needs_functions` asks for ids even if nothing in the module is hooked.
struct hooking *hooking_create(struct policy *policy, struct module *module, bool needs_functions);
void hooking_destroy(struct hooking *hooking);

// How a library call is traced.
enum import_mode {
	IMPORT_SKIPPED,
	IMPORT_HOOKED,
	IMPORT_KEEPS_RETURN,
	IMPORT_TO_OUR_HOOK, // of -finstrument-functions
};

// For a call of the function that `definer` exports at `range` (size 0: an ifunc).
enum import_mode hooking_import_mode(const struct hooking *definer, const char *name, struct elf_range range);
// `import_modes` has one entry for each function.
struct patch *hooking_patch(const struct hooking *hooking, const uint8_t *import_modes);
// With only what must be there while tracing is off.
struct patch *hooking_idle_patch(const struct hooking *hooking, const struct policy *policy);
// What is shown as a filter sees it. The caller frees `*name`.
struct function_facts hooking_facts(const struct policy *policy, const struct module *module, size_t index,
				    char **name);

// What the recorder knows by name about the C and C++ runtimes, and about others that walk the stack.
#pragma once

#include "abi/plan.h"
#include "record/planner/module.h"

// A function that is patched in every recording, traced or not.
struct intercept {
	struct elf_range range;
	enum hook wrapper; // HOOK_ENTER: none; it only has to see its real return address
	uint32_t helper;
};

// Of struct intercept.
GArray *runtime_intercepts(const struct module *module);

// A library call that is never shown.
bool runtime_is_hidden_call(const char *name);
// HOOK_ENTER unless it is one of the two that -finstrument-functions calls.
enum hook runtime_explicit_hook(const char *name);
// It saves its return address in order to return there later, so a thunk's serves as well.
bool runtime_saves_context(const char *name);
// Start-up code from the toolchain, which is not the program's own.
bool runtime_is_start_code(const char *name);
bool runtime_is_loader(const struct module *module);

// A language runtime in this file finds its frames by their return addresses.
enum walked_code {
	WALKED_NONE,
	WALKED_WITHOUT_FRAME_ENTRY, // in its own functions, which have no unwind information
	WALKED_ALL,
};

enum walked_code runtime_walked_code(const struct module *module);

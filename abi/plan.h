// What to do to one ELF file in memory. The recorder works it out once; libmcount applies it in each
// process that loads the file, at whatever address. Module offsets count from its lowest address.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "abi/bisect.h"
#include "abi/filter.h"

// The stubs start with a table of these addresses, which libmcount fills in.
enum hook {
	HOOK_ENTER,         // a function with no rule and no values
	HOOK_ENTER_GENERAL, // any other
	HOOK_PROBE,         // runs a struct probe_recipe
	HOOK_REAL_RETURN,   // turns a thunk's address back into the return address that it stands for

	// Wrappers. Each gets the original function as its sixth argument.
	HOOK_EXECVE,
	HOOK_EXECVEAT,
	HOOK_FEXECVE,
	HOOK_FORK,
	HOOK_EXIT,
	HOOK_VFORK,
	HOOK_LOADER,
	HOOK_LONGJMP,
	HOOK_LANDED,
	HOOK_THREAD_END,
	HOOK_BACKTRACE,
	HOOK_LIBUNWIND_THROW,
	HOOK_FRAME_ADDRESS,
	HOOK_FIND_OBJECT,
	HOOK_PRCTL,
	HOOK_EXPLICIT_ENTER,
	HOOK_EXPLICIT_LEAVE,
	HOOK_PROVIDER_ADDED,
	HOOK_PROVIDER_REMOVED,
	// These have seven arguments of their own, and get it as the eighth.
	HOOK_CLONE,
	HOOK_SYSCALL,
	HOOK_COUNT
};

// Each module's first function id is a multiple of this.
#define SITES_PER_PAGE 256

enum site_flag {
	SITE_GENERAL = 1 << 0,
	SITE_KEEPS_RETURN = 1 << 1, // its return address must stay real, so its exit is inferred
	SITE_UNTRACED = 1 << 2,     // makes no event and no frame
	SITE_HOOKED = 1 << 3,
	SITE_WATCHED = 1 << 4,    // a variable of rule.function_size bytes, for -W
	SITE_PLAIN_RULE = 1 << 5, // the filters treat it as any other function
};

// One for each symbol of the module, in address order.
struct site {
	struct filter_rule rule;
	uint32_t offset;
	uint32_t flags;
	uint32_t steps; // distance from this site to its capture steps: the arguments', then the result's
	uint16_t argument_steps;
	uint16_t retval_steps;
};

// If it is general, then only for its values or samples.
static inline bool site_is_plain(const struct site *site)
{
	return (site->flags & (SITE_PLAIN_RULE | SITE_KEEPS_RETURN | SITE_UNTRACED)) == SITE_PLAIN_RULE;
}

#define EDIT_MAX_SIZE 7

struct edit {
	uint32_t offset;
	uint8_t size;
	uint8_t stub_reference; // if not 0, the 32 bits that end here lack the stubs' distance from the
				// module
	uint8_t code[EDIT_MAX_SIZE];
	uint8_t original[EDIT_MAX_SIZE];
};

// From `stub` on, a thread is as good as at `offset`, with `pushed` more bytes on its stack. Offset 0 means
// that it has just been called. Where `can_move`, a stopped thread can go from either place to the other.
struct stub_place {
	uint32_t stub;
	uint32_t offset;
	uint16_t pushed;
	bool can_move;
};

// A thread that stands at `offset` has only jumped there from `entry`.
struct island {
	uint32_t offset;
	uint32_t entry;
};

// The stub at `stub` can be switched to counting its function's calls.
struct counter_stub {
	uint32_t function;
	uint32_t stub;
};

struct plan_range {
	uint32_t start;
	uint32_t end;
	uint32_t protection; // PROT_*, as the loader left it
};

struct plan_array {
	uint32_t offset; // from the start of the plan
	uint32_t count;
};

struct plan {
	uint64_t low; // link-time bounds
	uint64_t high;
	uint32_t first_function;
	uint32_t reserved;
	struct plan_array sites;
	struct plan_array text;          // plan_range: the pages of each executable segment
	struct plan_array compiled_code; // plan_range: callers that do not mind a thunk's return address
	struct plan_array stubs;         // bytes, to be placed within reach of the module
	struct plan_array module_fixups; // uint32_t: where in the stubs to add the module's distance
	struct plan_array thread_fixups; // uint32_t: where to add the offset of struct stub_thread_data
	struct plan_array edits;
	struct plan_array places; // in order
	struct plan_array islands;
	struct plan_array counter_stubs;
};

// The thread-local words that stubs read.
struct stub_thread_data {
	// A call with no rule of its own is filtered out if floor <= stack pointer < muted_below.
	uint64_t muted_below;
	uint64_t floor;
	uint64_t *const *counters; // of branches, by block. The table and each block may be NULL
	struct ring *const *ring;  // holds NULL before the thread's first call, and after a fork
};

static inline const void *plan_items(const struct plan *plan, struct plan_array array)
{
	return (const char *)plan + array.offset;
}

// The last item whose key, a uint32_t at `key_position`, is at most `key`. NULL if there is none.
static inline const void *plan_last_up_to(const struct plan *plan, struct plan_array array, size_t item_size,
					  size_t key_position, uint32_t key)
{
	const char *items = plan_items(plan, array);
	size_t count =
		BISECT(i, array.count, *(const uint32_t *)(items + i * item_size + key_position) <= key);
	return count ? items + (count - 1) * item_size : NULL;
}

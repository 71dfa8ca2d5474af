// Decides which bytes of a file make way for jumps. A detour moves a few whole instructions to a stub and
// puts a jump in their place. It is made only where nothing can branch between them, or where each such
// branch can be sent to the copy.
#pragma once

#include "plan/survey.h"

enum entry_result {
	ENTRY_PATCHED,
	ENTRY_TOO_SMALL,
	ENTRY_BRANCH_TARGET,
	ENTRY_UNMOVABLE,
};

struct detour {
	uint32_t start;
	uint32_t end;    // equal to `start`: nothing moves, and the function's callers go to the stub instead
	uint32_t island; // if not 0, `start` gets a short jump to here, and this gets the jump
	bool is_entry;
	bool is_branch_target; // some rewrite leads to the copy of one of its instructions
};

enum rewrite_kind {
	REWRITE_NONE,
	REWRITE_DROP,        // a call of mcount
	REWRITE_TO_COPY,     // a branch into a detour
	REWRITE_TO_ENTRY,    // a branch to a function whose entry could not be changed
	REWRITE_REAL_RETURN, // a load of the return address
};

struct layout {
	struct survey *survey;
	GArray *detours;
	GHashTable *rewrites; // instruction offset -> enum rewrite_kind
	GHashTable *probes;   // offset -> struct probe
	GByteArray *recipes;
	struct bitmap claimed; // bytes that have moved, or hold an island
	struct bitmap rewritten;
};

// Starts by dropping every call of mcount.
struct layout *layout_create(struct survey *survey);
void layout_destroy(struct layout *layout);
DEFINE_SCOPED(layout, layout_destroy)

// Gives each routine a way to its stub. `results` gets one enum entry_result for each.
void layout_add_entries(struct layout *layout, struct routine *const *routines, size_t count,
			uint8_t *results);
// Makes the routine see its real return address. False if that is not certain. Comes after the entries.
bool layout_add_real_return(struct layout *layout, const struct routine *routine);

static inline enum rewrite_kind layout_rewrite_at(const struct layout *layout, uint32_t offset)
{
	return bitmap_get(&layout->rewritten, offset)
		       ? GPOINTER_TO_UINT(g_hash_table_lookup(layout->rewrites, GUINT_TO_POINTER(offset)))
		       : REWRITE_NONE;
}

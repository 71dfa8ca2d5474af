// No-ops that are made to do something: markers, SDT probes and the sides of profiled branches.
#pragma once

#include "abi/probe.h"
#include "plan/layout.h"
#include "runtime/probe_registers.h"

enum probe_kind {
	PROBE_RECORDS,   // an event, by its recipe
	PROBE_COUNTS,    // in the recipe's counter. The program expects its scratch registers to change
	PROBE_OPEN_GATE, // jumps to `target`
	PROBE_SHUT_GATE, // does so if the byte at `flag` is set. Only needed where the no-op has moved
};

struct probe {
	uint32_t offset;
	enum probe_kind kind;
	bool is_just_called; // as a marker's function is, which has no unwind information of its own
	uint32_t target;
	uint32_t flag;
	uint32_t recipe; // its position in layout.recipes
};

// Comes after the entries. `recipe` is copied, and may be NULL. False if no jump fits there.
bool layout_add_probe(struct layout *layout, struct probe probe, const struct probe_recipe *recipe);

static inline const struct probe *layout_probe_at(const struct layout *layout, uint32_t offset)
{
	return g_hash_table_size(layout->probes)
		       ? g_hash_table_lookup(layout->probes, GUINT_TO_POINTER(offset))
		       : NULL;
}

// Follows the arguments of a variadic call, after its one fixed argument. Start with zeros.
struct variadic_cursor {
	unsigned integers, vectors, stack_bytes;
};

enum variadic_class {
	VARIADIC_INTEGER,
	VARIADIC_DOUBLE,
	VARIADIC_LONG_DOUBLE,
};

// `first` is the distance of the first such argument from the stack pointer.
struct probe_field variadic_next_on_stack(struct variadic_cursor *cursor, enum variadic_class kind,
					  int64_t first);

// These advance `*text`. A sum has terms such as "8+table" or "table-16", and goes to the displacement.
bool probe_skip(const char **text, const char *prefix);
bool probe_parse_sum(const char **text, struct probe_field *field, char **symbol);

// Each processor has its own of the rest.

// Puts the no-op at `offset` into a detour.
bool layout_move_nop(struct layout *layout, uint32_t offset, unsigned size);

// Reads an SDT operand as the assembler would, such as "-8(%rbp)". If it names a symbol, `*symbol` gets
// that (free it), and the caller adds its address.
bool probe_parse_operand(const char *text, struct probe_field *field, char **symbol);

// Where the next argument is when the callee starts.
struct probe_field variadic_next(struct variadic_cursor *cursor, enum variadic_class kind);

// A tree of rows that fold, whose children are made when first needed. A plain list is one with no
// grandchildren. Nothing here recurses, so any depth is safe.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct outline_row {
	struct outline_row *parent;
	struct outline_row *children; // an array, once loaded
	uint32_t child_count;
	uint32_t depth;  // from 1
	uint64_t weight; // for finding the slowest child
	const void *item;
	bool can_open;
	bool is_open;
	bool is_loaded;
};

struct outline {
	struct outline_row root; // not shown
	// Calls outline_add_children(), or leaves the row without any.
	void (*load)(struct outline *outline, struct outline_row *row);
	GPtrArray *memory;
};

void outline_init(struct outline *outline, void (*load)(struct outline *, struct outline_row *));
void outline_clear(struct outline *outline);
void *outline_keep(struct outline *outline, void *memory); // frees it with the outline
// Returns the first of `count` blank rows.
struct outline_row *outline_add_children(struct outline *outline, struct outline_row *row, size_t count);

void outline_open(struct outline *outline, struct outline_row *row);
void outline_reveal(struct outline_row *row); // opens its ancestors

// These return NULL where there is no such row. `step` is 1 or -1.
struct outline_row *outline_parent(const struct outline_row *row);
struct outline_row *outline_sibling(struct outline_row *row, int step);
struct outline_row *outline_slowest_child(struct outline *outline, struct outline_row *row);
// The row shown next to this one. From the root, that is the first or the last of all.
struct outline_row *outline_next_shown(struct outline_row *row, int step);
// The same, but through folded rows as well.
struct outline_row *outline_next(struct outline *outline, struct outline_row *row, int step);

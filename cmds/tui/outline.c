#include "cmds/tui/outline.h"

void outline_init(struct outline *outline, void (*load)(struct outline *, struct outline_row *))
{
	*outline = (struct outline){ .root = { .can_open = true, .is_open = true, .is_loaded = true },
				     .load = load,
				     .memory = g_ptr_array_new_with_free_func(g_free) };
}

void outline_clear(struct outline *outline)
{
	g_clear_pointer(&outline->memory, g_ptr_array_unref);
}

void *outline_keep(struct outline *outline, void *memory)
{
	g_ptr_array_add(outline->memory, memory);
	return memory;
}

struct outline_row *outline_add_children(struct outline *outline, struct outline_row *row, size_t count)
{
	row->children = outline_keep(outline, g_new(struct outline_row, count));
	row->child_count = count;
	for (size_t i = 0; i < count; i++)
		row->children[i] = (struct outline_row){ .parent = row, .depth = row->depth + 1 };
	return row->children;
}

static void load(struct outline *outline, struct outline_row *row)
{
	if (!row->can_open || row->is_loaded)
		return;
	outline->load(outline, row);
	row->is_loaded = true;
	row->can_open = row->child_count;
}

void outline_open(struct outline *outline, struct outline_row *row)
{
	load(outline, row);
	row->is_open = row->can_open;
}

void outline_reveal(struct outline_row *row)
{
	while ((row = row->parent))
		row->is_open = true;
}

struct outline_row *outline_parent(const struct outline_row *row)
{
	return row->depth > 1 ? row->parent : NULL;
}

struct outline_row *outline_sibling(struct outline_row *row, int step)
{
	size_t index = row->parent ? (size_t)(row - row->parent->children + step) : SIZE_MAX;
	return row->parent && index < row->parent->child_count ? row + step : NULL;
}

struct outline_row *outline_slowest_child(struct outline *outline, struct outline_row *row)
{
	load(outline, row);
	struct outline_row *slowest = row->children;
	for (uint32_t i = 1; i < row->child_count; i++)
		slowest = row->children[i].weight > slowest->weight ? &row->children[i] : slowest;
	return slowest;
}

// With an outline, it goes into folded rows too.
static bool goes_into(struct outline *outline, struct outline_row *row)
{
	if (outline)
		load(outline, row);
	return row->child_count && (outline || row->is_open);
}

struct outline_row *outline_next(struct outline *outline, struct outline_row *row, int step)
{
	if (step > 0) {
		if (goes_into(outline, row))
			return row->children;
		while (row && !outline_sibling(row, 1))
			row = row->parent;
		return row ? row + 1 : NULL;
	}
	if (row->parent && !outline_sibling(row, -1))
		return outline_parent(row);
	for (row = row->parent ? row - 1 : row; goes_into(outline, row);)
		row = &row->children[row->child_count - 1];
	return row->parent ? row : NULL;
}

struct outline_row *outline_next_shown(struct outline_row *row, int step)
{
	return outline_next(NULL, row, step);
}

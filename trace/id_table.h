// An array by function id, or by another dense id, that grows as ids turn up. New entries are zeros.
#pragma once

#include <glib.h>
#include <stdint.h>
#include <string.h>

static inline void *id_table_grow(void *items, size_t item_size, uint32_t *count, uint32_t id)
{
	size_t old_count = *count;
	*count = MIN((uint64_t)id + id / 4 + 1, UINT32_MAX);
	if (!old_count)
		return g_malloc0_n(*count, item_size); // pages that are never touched cost nothing
	items = g_realloc_n(items, *count, item_size);
	memset((char *)items + old_count * item_size, 0, (*count - old_count) * item_size);
	return items;
}

// Makes `items[id]` valid. `items` is for g_free(), and `count` is a uint32_t; both start as zero.
#define id_table_reach(items, count, id)                                                \
	do {                                                                            \
		if (G_UNLIKELY((id) >= (count)))                                        \
			(items) = id_table_grow(items, sizeof(*(items)), &(count), id); \
	} while (0)

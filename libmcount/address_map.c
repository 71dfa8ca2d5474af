#include "libmcount/address_map.h"

#include "libmcount/memory.h"

#define FIRST_CAPACITY 1024
// Sparse, because each collision is a mispredicted branch in a hook.
#define SLOTS_PER_ENTRY 4

struct address_table empty_address_table = { .entries = { { 0, 0 } } };

static void table_put(struct address_table *table, uintptr_t key, uintptr_t value)
{
	struct address_entry *entry;
	table->count += !address_table_probe(table, key, &entry);
	entry->value = value;
	__atomic_store_n(&entry->key, key, __ATOMIC_RELEASE);
}

// The old table stays mapped, since a hook may be reading it.
static bool grow(struct address_map *map)
{
	const struct address_table *old = map->table;
	uint32_t capacity = old->mask ? 2 * (old->mask + 1) : FIRST_CAPACITY;
	struct address_table *table = memory_map(0, sizeof(*table) + capacity * sizeof(table->entries[0]), 0);
	if (!table)
		return false;

	table->mask = capacity - 1;
	for (uint32_t i = 0; i <= old->mask; i++)
		if (old->entries[i].value)
			table_put(table, old->entries[i].key, old->entries[i].value);
	__atomic_store_n(&map->table, table, __ATOMIC_RELEASE);
	return true;
}

bool address_map_put(struct address_map *map, uintptr_t key, uintptr_t value)
{
	if (map->table->count * SLOTS_PER_ENTRY >= map->table->mask && !grow(map))
		return false;
	table_put(map->table, key, value);
	return true;
}

void address_map_forget(struct address_map *map, uintptr_t low, uintptr_t high)
{
	struct address_table *table = map->table;
	for (uint32_t i = 0; i <= table->mask; i++)
		if (table->entries[i].key >= low && table->entries[i].key < high)
			table->entries[i].value = 0;
}

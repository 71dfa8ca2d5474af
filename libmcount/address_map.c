#include "libmcount/address_map.h"

#include <sys/mman.h>

#include "libmcount/memory.h"

#define FIRST_CAPACITY 1024
// Sparse, because each collision is a mispredicted branch in a hook.
#define SLOTS_PER_ENTRY 4

struct address_table empty_address_table = { .entries = { { 0, 0 } } };

static bool has_room(const struct address_table *table)
{
	return __atomic_load_n(&table->count, __ATOMIC_SEQ_CST) * SLOTS_PER_ENTRY < table->mask;
}

// The key goes first. Until the value follows, the entry reads as absent and anyone may complete it.
static void table_put(struct address_table *table, uintptr_t key, uintptr_t value)
{
	struct address_entry *entry;
	while (!address_table_probe(table, key, &entry))
		if (__atomic_compare_exchange_n(&entry->key, &(uintptr_t){ 0 }, key, false, __ATOMIC_SEQ_CST,
						__ATOMIC_RELAXED))
			__atomic_fetch_add(&table->count, 1, __ATOMIC_SEQ_CST);
	__atomic_store_n(&entry->value, value, __ATOMIC_SEQ_CST);
}

// The old table stays mapped, since a hook may be reading it.
static bool grow(struct address_map *map)
{
	const struct address_table *old = map->table;
	uint32_t capacity = old->mask ? 2 * (old->mask + 1) : FIRST_CAPACITY;
	struct address_table *table = memory_map(0, sizeof(*table) + capacity * sizeof(table->entries[0]),
						 old->mask ? MAP_POPULATE : 0);
	if (!table)
		return false;

	table->mask = capacity - 1;
	for (uint32_t i = 0; i <= old->mask; i++) {
		uintptr_t value = __atomic_load_n(&old->entries[i].value, __ATOMIC_SEQ_CST);
		struct address_entry *entry;
		if (value && !address_table_probe(table, old->entries[i].key, &entry)) {
			*entry = (struct address_entry){ old->entries[i].key, value };
			table->count++;
		}
	}
	__atomic_store_n(&map->table, table, __ATOMIC_RELEASE);
	return true;
}

bool address_map_try_put(struct address_map *map, uintptr_t key, uintptr_t value)
{
	struct address_table *table = __atomic_load_n(&map->table, __ATOMIC_ACQUIRE);
	if (!has_room(table))
		return false;
	table_put(table, key, value);
	// Only a full table is copied, so if this one is not, any copy will have the entry.
	return has_room(table);
}

bool address_map_put(struct address_map *map, uintptr_t key, uintptr_t value)
{
	while (!address_map_try_put(map, key, value))
		if (!grow(map))
			return false;
	return true;
}

void address_map_forget(struct address_map *map, uintptr_t low, uintptr_t high)
{
	struct address_table *table = map->table;
	for (uint32_t i = 0; i <= table->mask; i++)
		if (table->entries[i].key >= low && table->entries[i].key < high)
			table->entries[i].value = 0;
}

// A hash table from addresses to words. Hooks read it with no lock; changes need the lock.
#pragma once

#include "libmcount/system.h"

struct address_table {
	uint32_t mask;
	uint32_t count;
	_Alignas(16) struct address_entry {
		uintptr_t key;
		uintptr_t value;
	} entries[];
};

struct address_map {
	struct address_table *table;
};

extern INTERNAL struct address_table empty_address_table;
#define ADDRESS_MAP_EMPTY                     \
	{                                     \
		.table = &empty_address_table \
	}

// The key's entry, or the free one where it would go.
static inline struct address_entry *address_table_probe(struct address_table *table, uintptr_t key)
{
	for (uint32_t index = key * 0x9e3779b97f4a7c15UL >> 40;; index++) {
		struct address_entry *entry = &table->entries[index & table->mask];
		uintptr_t found = __atomic_load_n(&entry->key, __ATOMIC_ACQUIRE);
		if (likely(found == key) || !found)
			return entry;
	}
}

// 0 if the key is not there.
static inline uintptr_t address_map_get(const struct address_map *map, uintptr_t key)
{
	struct address_entry *entry =
		address_table_probe(__atomic_load_n(&map->table, __ATOMIC_ACQUIRE), key);
	return likely(entry->key == key) ? entry->value : 0;
}

bool address_map_put(struct address_map *map, uintptr_t key, uintptr_t value);
// Sets the values of the keys in a range to 0.
void address_map_forget(struct address_map *map, uintptr_t low, uintptr_t high);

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

// Whether the key is there. `*ret` is its entry, or the free one where it would go.
static inline bool address_table_probe(struct address_table *table, uintptr_t key, struct address_entry **ret)
{
	// Keys differ in their low half, and a 32-bit factor needs no register.
	for (uint32_t index = (uint64_t)(uint32_t)key * 0x61c88647 >> 20;; index++) {
		*ret = &table->entries[index & table->mask];
		uintptr_t found = __atomic_load_n(&(*ret)->key, __ATOMIC_ACQUIRE);
		if (likely(found == key))
			return true;
		if (!found)
			return false;
	}
}

// 0 if the key is not there.
static inline uintptr_t address_map_get(const struct address_map *map, uintptr_t key)
{
	struct address_entry *entry;
	return address_table_probe(__atomic_load_n(&map->table, __ATOMIC_ACQUIRE), key, &entry)
		       ? __atomic_load_n(&entry->value, __ATOMIC_ACQUIRE)
		       : 0;
}

// Needs no lock. False means that address_map_put() must do it.
bool address_map_try_put(struct address_map *map, uintptr_t key, uintptr_t value);
bool address_map_put(struct address_map *map, uintptr_t key, uintptr_t value);
// Sets the values of the keys in a range to 0.
void address_map_forget(struct address_map *map, uintptr_t low, uintptr_t high);

// Unpacked chunks, within a budget of memory that grows only with the tasks that run at once.
// A second thread unpacks those asked for ahead.
#pragma once

#include "trace/native/block.h"
#include "trace/native/native.h"

struct chunk {
	struct block block;
	uint32_t event_count; // every op is known to be within `step_tails`
	uint64_t *step_tails; // by op: what follows the time in its step. STEP_END unless it is a plain exit
			      // or entry
};

struct chunk_cache *chunk_cache_create(const struct native *native, bool skips_values);
void chunk_cache_destroy(struct chunk_cache *cache);
DEFINE_SCOPED(chunk_cache, chunk_cache_destroy)

// NULL if it is damaged. Valid until the next call on the cache. Functions from `function_count` up
// become FUNCTION_UNKNOWN.
const struct chunk *chunk_cache_get(struct chunk_cache *cache, const struct chunk_entry *entry,
				    uint32_t function_count);
// For a block of another type, whose memory the caller then owns. False if it is damaged.
bool chunk_cache_take_block(struct chunk_cache *cache, const struct chunk_entry *entry, struct block *block);
void chunk_cache_prefetch(struct chunk_cache *cache, const struct chunk_entry *entry,
			  uint32_t function_count);
// Only after chunk_cache_get().
void chunk_cache_drop(struct chunk_cache *cache, const struct chunk_entry *entry);

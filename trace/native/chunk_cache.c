#include "trace/native/chunk_cache.h"

#include <malloc.h>

#include "abi/ops.h"

#define FIRST_BUDGET (40 << 20)
#define MAX_EVICTIONS 2 // of one chunk: then more tasks are running at once than the budget holds
#define LARGEST_USUAL_CHUNK (2 << 20)
#define MAX_WAITING 4
#define MIN_PREFETCH_SIZE 2048 // below this, waking a thread costs more than it saves

enum slot_state {
	SLOT_WAITING,
	SLOT_LOADING,
	SLOT_READY,
};

struct slot {
	struct chunk chunk;
	struct chunk_entry entry;
	uint32_t function_count;
	enum slot_state state;
	GList link; // in `waiting` or `ready`
};

struct chunk_cache {
	int fd;
	bool skips_values;
	ZSTD_DCtx *zstd;       // the trace's
	GHashTable *slots;     // by file offset; for the walk's thread alone
	GHashTable *evictions; // how often, by file offset; likewise
	GThread *worker;

	GMutex lock; // guards what follows, and each slot's state
	GCond changed;
	GQueue waiting;
	GQueue ready; // least recently used first
	size_t used, budget;
	bool is_awaited; // otherwise a loaded slot need wake nobody
	bool stops;
};

// Whether some op is from `first` to `last`. Whole groups come first, which the compiler turns into vector
// code.
static bool has_op_in(const struct unpacked_section *section, uint16_t first, uint16_t last)
{
	enum {
		GROUP = 32
	};
	const uint16_t *ops = (const void *)section->bytes;
	size_t count = section->size / sizeof(*ops), i = 0;
	uint16_t lanes[GROUP] = { 0 }, width = last - first, found = 0;
	for (; i + GROUP <= count; i += GROUP) {
		for (size_t j = 0; j < GROUP; j++)
			lanes[j] |= (uint16_t)(ops[i + j] - first) <= width;
	}
	for (size_t j = 0; j < GROUP; j++)
		found |= lanes[j];
	for (; i < count; i++)
		found |= (uint16_t)(ops[i] - first) <= width;
	return found;
}

static bool is_more_than_values(const struct block *block, size_t section)
{
	return section != CHUNK_PAYLOADS ||
	       has_op_in(&block->sections[CHUNK_OPS], OP_RETVAL + 1, OP_FIRST_ENTER - 1);
}

// Takes out the ops of arguments and return values, which would break up every run of plain calls. The entry
// or exit that follows one has the same time, and takes over its delta.
static void remove_values(struct chunk *chunk)
{
	uint16_t *ops = (uint16_t *)chunk->block.sections[CHUNK_OPS].bytes;
	uint8_t *deltas = (uint8_t *)chunk->block.sections[CHUNK_DELTAS].bytes, carried = 0;
	size_t kept = 0, count = chunk->event_count;
	for (size_t i = 0; i < count; i++) {
		uint8_t delta = deltas[i] | carried;
		// No branch: values come at random. The last op stays in any case.
		bool goes = ((uint16_t)(ops[i] - OP_ARGUMENTS) <= OP_RETVAL - OP_ARGUMENTS) & !deltas[i + 1] &
			    (i + 1 < count);
		ops[kept] = ops[i];
		deltas[kept] = delta;
		carried = delta & -goes;
		kept += !goes;
	}
	chunk->event_count = kept;
}

// Leaves chunk->step_tails NULL unless it is a chunk, and a sound one.
static void load_chunk(const struct chunk_cache *cache, ZSTD_DCtx *zstd, struct slot *slot)
{
	struct chunk *chunk = &slot->chunk;
	if (!block_read_some(cache->fd, slot->entry.offset, slot->entry.size, zstd,
			     cache->skips_values ? is_more_than_values : NULL, &chunk->block) ||
	    chunk->block.header.type != BLOCK_CHUNK)
		return;
	const struct unpacked_section *sections = chunk->block.sections;
	const uint32_t *dictionary = (const void *)sections[CHUNK_DICTIONARY].bytes;
	size_t op_count = MIN(OP_FIRST_ENTER + sections[CHUNK_DICTIONARY].size / sizeof(uint32_t), 1 << 16);
	chunk->event_count = sections[CHUNK_DELTAS].size;
	if (sections[CHUNK_OPS].size != chunk->event_count * sizeof(uint16_t) ||
	    (op_count <= UINT16_MAX && has_op_in(&sections[CHUNK_OPS], op_count, UINT16_MAX)))
		return;
	if (chunk->block.is_partial)
		remove_values(chunk);

	uint64_t *tails = chunk->step_tails = g_new(uint64_t, op_count);
	chunk->block.memory_size += op_count * sizeof(*tails);
	for (size_t op = 0; op < OP_FIRST_ENTER; op++)
		tails[op] = (uint64_t)(op == OP_LEAVE ? STEP_LEAVE : STEP_END) << 32;
	for (size_t op = OP_FIRST_ENTER; op < op_count; op++) {
		uint32_t function = dictionary[op - OP_FIRST_ENTER];
		tails[op] = (uint64_t)STEP_ENTER << 32 |
			    (function < slot->function_count ? function : FUNCTION_UNKNOWN);
	}
}

// The lock is held before and after, but not during, the work.
static void load_slot(struct chunk_cache *cache, ZSTD_DCtx *zstd, struct slot *slot)
{
	g_queue_unlink(&cache->waiting, &slot->link);
	slot->state = SLOT_LOADING;
	g_mutex_unlock(&cache->lock);
	load_chunk(cache, zstd, slot);
	g_mutex_lock(&cache->lock);
	slot->state = SLOT_READY;
	cache->used += slot->chunk.block.memory_size;
	g_queue_push_tail_link(&cache->ready, &slot->link);
	if (cache->is_awaited)
		g_cond_broadcast(&cache->changed);
}

static void *run_worker(void *argument)
{
	struct chunk_cache *cache = argument;
	ZSTD_DCtx *zstd = ZSTD_createDCtx();
	g_mutex_lock(&cache->lock);
	while (!cache->stops) {
		if (cache->waiting.head)
			load_slot(cache, zstd, cache->waiting.head->data);
		else
			g_cond_wait(&cache->changed, &cache->lock);
	}
	g_mutex_unlock(&cache->lock);
	ZSTD_freeDCtx(zstd);
	return NULL;
}

static void slot_destroy(void *pointer)
{
	struct slot *slot = pointer;
	g_free(slot->chunk.block.memory);
	g_free(slot->chunk.step_tails);
	g_free(slot);
}

struct chunk_cache *chunk_cache_create(const struct native *native, bool skips_values)
{
	// Chunks come and go all the time, and each page that went back to the kernel would fault again.
	mallopt(M_MMAP_THRESHOLD, LARGEST_USUAL_CHUNK);
	mallopt(M_TRIM_THRESHOLD, 4 * LARGEST_USUAL_CHUNK);
	struct chunk_cache *cache = g_new0(struct chunk_cache, 1);
	cache->fd = native->fd;
	cache->skips_values = skips_values;
	cache->budget = FIRST_BUDGET;
	cache->evictions = g_hash_table_new(NULL, NULL);
	cache->zstd = native->zstd;
	cache->slots = g_hash_table_new_full(NULL, NULL, NULL, slot_destroy);
	g_mutex_init(&cache->lock);
	g_cond_init(&cache->changed);
	return cache;
}

void chunk_cache_destroy(struct chunk_cache *cache)
{
	if (!cache)
		return;
	if (cache->worker) {
		g_mutex_lock(&cache->lock);
		cache->stops = true;
		g_cond_broadcast(&cache->changed);
		g_mutex_unlock(&cache->lock);
		g_thread_join(cache->worker);
	}
	g_hash_table_unref(cache->evictions);
	g_hash_table_unref(cache->slots);
	g_cond_clear(&cache->changed);
	g_mutex_clear(&cache->lock);
	g_free(cache);
}

static struct slot *find_slot(const struct chunk_cache *cache, const struct chunk_entry *entry)
{
	return g_hash_table_lookup(cache->slots, (void *)entry->offset);
}

static struct slot *add_slot(struct chunk_cache *cache, const struct chunk_entry *entry,
			     uint32_t function_count)
{
	struct slot *slot = g_new(struct slot, 1);
	*slot = (struct slot){ .entry = *entry, .function_count = function_count, .link.data = slot };
	g_hash_table_insert(cache->slots, (void *)entry->offset, slot);
	g_queue_push_tail_link(&cache->waiting, &slot->link);
	return slot;
}

static void remove_slot(struct chunk_cache *cache, struct slot *slot)
{
	g_queue_unlink(&cache->ready, &slot->link);
	cache->used -= slot->chunk.block.memory_size;
	g_hash_table_remove(cache->slots, (void *)slot->entry.offset);
}

static void evict_oldest(struct chunk_cache *cache)
{
	struct slot *slot = cache->ready.head->data;
	void *key = (void *)slot->entry.offset;
	size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(cache->evictions, key));
	if (count == MAX_EVICTIONS) {
		cache->budget = cache->used;
		return;
	}
	g_hash_table_insert(cache->evictions, key, GSIZE_TO_POINTER(count + 1));
	remove_slot(cache, slot);
}

static void await_worker(struct chunk_cache *cache)
{
	cache->is_awaited = true;
	g_cond_wait(&cache->changed, &cache->lock);
	cache->is_awaited = false;
}

// The lock is held.
static struct slot *ready_slot(struct chunk_cache *cache, const struct chunk_entry *entry,
			       uint32_t function_count)
{
	struct slot *slot = find_slot(cache, entry);
	if (!slot)
		slot = add_slot(cache, entry, function_count);
	while (slot->state != SLOT_READY) {
		// Rather than wait for the worker, unpack what it would take next.
		if (slot->state == SLOT_WAITING)
			load_slot(cache, cache->zstd, slot);
		else if (cache->waiting.head)
			load_slot(cache, cache->zstd, cache->waiting.head->data);
		else
			await_worker(cache);
	}
	return slot;
}

bool chunk_cache_take_block(struct chunk_cache *cache, const struct chunk_entry *entry, struct block *block)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache->lock);
	struct slot *slot = ready_slot(cache, entry, 0);
	*block = slot->chunk.block;
	slot->chunk.block.memory = NULL;
	remove_slot(cache, slot);
	return block->memory;
}

const struct chunk *chunk_cache_get(struct chunk_cache *cache, const struct chunk_entry *entry,
				    uint32_t function_count)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache->lock);
	struct slot *slot = ready_slot(cache, entry, function_count);
	g_queue_unlink(&cache->ready, &slot->link);
	while (cache->used > cache->budget && cache->ready.head)
		evict_oldest(cache);
	g_queue_push_tail_link(&cache->ready, &slot->link);
	return slot->chunk.step_tails ? &slot->chunk : NULL;
}

void chunk_cache_prefetch(struct chunk_cache *cache, const struct chunk_entry *entry, uint32_t function_count)
{
	if (entry->size < MIN_PREFETCH_SIZE || find_slot(cache, entry))
		return;
	if (!cache->worker)
		cache->worker = g_thread_try_new("unpack", run_worker, cache, NULL);
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache->lock);
	if (cache->used < cache->budget / 2 && cache->waiting.length < MAX_WAITING) {
		add_slot(cache, entry, function_count);
		g_cond_broadcast(&cache->changed);
	}
}

void chunk_cache_drop(struct chunk_cache *cache, const struct chunk_entry *entry)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&cache->lock);
	g_hash_table_remove(cache->evictions, (void *)entry->offset);
	remove_slot(cache, find_slot(cache, entry));
}

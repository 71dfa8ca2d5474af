#include "record/flight.h"

// The threads that have ended share this many times what one thread gets.
#define ENDED_SHARES 8

struct backlog {
	GQueue chunks;
	uint64_t size;
};

struct flight {
	uint64_t bytes_per_thread;
	GPtrArray *descriptions;
	GHashTable *tids;    // by task
	GHashTable *running; // tid -> struct backlog
	struct backlog ended;
	uint64_t forgotten_calls;
	bool is_held;
};

static void backlog_destroy(gpointer backlog)
{
	g_queue_clear_full(&((struct backlog *)backlog)->chunks, g_free);
	g_free(backlog);
}

struct flight *flight_create(uint64_t bytes_per_thread)
{
	struct flight *flight = g_new(struct flight, 1);
	*flight = (struct flight){ .bytes_per_thread = bytes_per_thread,
				   .descriptions = g_ptr_array_new_with_free_func(g_free),
				   .tids = g_hash_table_new(NULL, NULL),
				   .running = g_hash_table_new_full(NULL, NULL, NULL, backlog_destroy) };
	return flight;
}

void flight_destroy(struct flight *flight)
{
	if (!flight)
		return;
	g_queue_clear_full(&flight->ended.chunks, g_free);
	g_hash_table_unref(flight->running);
	g_hash_table_unref(flight->tids);
	g_ptr_array_unref(flight->descriptions);
	g_free(flight);
}

static void backlog_add(struct flight *flight, struct backlog *backlog, struct block_header *chunk)
{
	uint64_t limit = flight->bytes_per_thread * (backlog == &flight->ended ? ENDED_SHARES : 1);
	while (!flight->is_held && backlog->size && backlog->size + block_size(chunk) > limit) {
		g_autofree struct block_header *oldest = g_queue_pop_head(&backlog->chunks);
		backlog->size -= block_size(oldest);
		flight->forgotten_calls += oldest->calls;
	}
	g_queue_push_tail(&backlog->chunks, chunk);
	backlog->size += block_size(chunk);
}

void flight_begin_thread(struct flight *flight, uint32_t task, uint32_t tid)
{
	g_hash_table_insert(flight->tids, GUINT_TO_POINTER(task), GUINT_TO_POINTER(tid));
	if (!g_hash_table_contains(flight->running, GUINT_TO_POINTER(tid)))
		g_hash_table_insert(flight->running, GUINT_TO_POINTER(tid), g_new0(struct backlog, 1));
}

void flight_end_thread(struct flight *flight, uint32_t task)
{
	gpointer tid = g_hash_table_lookup(flight->tids, GUINT_TO_POINTER(task));
	struct backlog *backlog = g_hash_table_lookup(flight->running, tid);
	while (backlog && backlog->chunks.length)
		backlog_add(flight, &flight->ended, g_queue_pop_head(&backlog->chunks));
	g_hash_table_remove(flight->running, tid);
	g_hash_table_remove(flight->tids, GUINT_TO_POINTER(task));
}

void flight_add(struct flight *flight, const struct block_header *block, bool is_chunk)
{
	struct block_header *copy = g_memdup2(block, block_size(block));
	if (!is_chunk) {
		g_ptr_array_add(flight->descriptions, copy);
		return;
	}
	// The kernel's events name their thread directly.
	gpointer key = GUINT_TO_POINTER(block->task);
	struct backlog *backlog = g_hash_table_lookup(
		flight->running, block->type == BLOCK_CHUNK ? g_hash_table_lookup(flight->tids, key) : key);
	backlog_add(flight, backlog ? backlog : &flight->ended, copy);
}

void flight_hold(struct flight *flight, bool is_held)
{
	flight->is_held = is_held;
}

static void take_backlog(const struct backlog *backlog,
			 void (*take)(void *context, const struct block_header *block), void *context)
{
	for (const GList *link = backlog->chunks.head; link; link = link->next)
		take(context, link->data);
}

void flight_for_each(const struct flight *flight, bool only_chunks,
		     void (*take)(void *context, const struct block_header *block), void *context)
{
	for (guint i = 0; !only_chunks && i < flight->descriptions->len; i++)
		take(context, flight->descriptions->pdata[i]);
	take_backlog(&flight->ended, take, context);
	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, flight->running);
	for (gpointer backlog; g_hash_table_iter_next(&iterator, NULL, &backlog);)
		take_backlog(backlog, take, context);
}

uint64_t flight_forgotten_calls(const struct flight *flight)
{
	return flight->forgotten_calls;
}

#include "record/store.h"

#include <string.h>

#include "record/flight.h"
#include "record/remote/sender.h"

struct store {
	GMutex lock;
	struct block_builder *builder;
	struct writer *writer; // one of these two is set
	struct sender *sender;
	struct flight *flight; // if set, chunks go there
	uint64_t ring_size;
};

#define LOCK_IN_SCOPE(store) g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&(store)->lock)

struct error *store_create(const char *path, uint64_t max_size, const struct info *info,
			   const struct remote_options *remote, struct store **ret)
{
	struct writer *writer = NULL;
	struct sender *sender = NULL;
	struct error *err = remote && remote->host ? sender_create(remote, path, max_size, info, &sender)
						   : writer_create(path, max_size, info, &writer);
	if (err)
		return err;
	struct store *store = *ret = g_new(struct store, 1);
	*store = (struct store){ .builder = block_builder_create(), .writer = writer, .sender = sender };
	g_mutex_init(&store->lock);
	return NULL;
}

void store_destroy(struct store *store)
{
	if (!store)
		return;
	writer_destroy(store->writer);
	sender_destroy(store->sender);
	flight_destroy(store->flight);
	block_builder_destroy(store->builder);
	g_mutex_clear(&store->lock);
	g_free(store);
}

static void add_block(void *context, const struct block_header *block)
{
	struct store *store = context;
	if (store->sender)
		sender_add(store->sender, block);
	else
		writer_add(store->writer, block);
}

void store_describe(struct store *store, enum block_type type, const struct section *sections, unsigned count)
{
	LOCK_IN_SCOPE(store);
	struct block_header header = { .type = type, .section_count = count };
	const struct block_header *block = block_build(store->builder, header, sections);
	add_block(store, block);
	if (store->flight)
		flight_add(store->flight, block, false);
}

void store_record(struct store *store, enum block_type type, const void *record, size_t size,
		  const char *text)
{
	g_autoptr(GString) strings = block_strings_create();
	if (text)
		g_string_append_len(strings, text, strlen(text) + 1);
	store_describe(store, type, (struct section[]){ { record, size }, { strings->str, strings->len } },
		       2);
}

void store_chunk(struct store *store, const struct block_header *chunk)
{
	if (!store->flight) {
		add_block(store, chunk);
		return;
	}
	LOCK_IN_SCOPE(store);
	flight_add(store->flight, chunk, true);
}

void store_use_ring(struct store *store, uint64_t bytes_per_thread)
{
	store->flight = flight_create(bytes_per_thread);
	store->ring_size = bytes_per_thread;
}

uint64_t store_ring_size(const struct store *store)
{
	return store->ring_size;
}

void store_begin_thread(struct store *store, uint32_t task, uint32_t tid)
{
	LOCK_IN_SCOPE(store);
	if (store->flight)
		flight_begin_thread(store->flight, task, tid);
}

void store_end_thread(struct store *store, uint32_t task)
{
	LOCK_IN_SCOPE(store);
	if (store->flight)
		flight_end_thread(store->flight, task);
}

void store_hold_ring(struct store *store, bool is_held)
{
	LOCK_IN_SCOPE(store);
	flight_hold(store->flight, is_held);
}

static void write_block(void *writer, const struct block_header *block)
{
	writer_add(writer, block);
}

void store_copy_ring(struct store *store, struct writer *writer)
{
	LOCK_IN_SCOPE(store);
	flight_for_each(store->flight, false, write_block, writer);
}

uint64_t store_save_ring(struct store *store)
{
	LOCK_IN_SCOPE(store);
	flight_for_each(store->flight, true, add_block, store);
	return flight_forgotten_calls(store->flight);
}

struct writer_totals store_totals(struct store *store)
{
	return store->sender ? sender_totals(store->sender) : writer_totals(store->writer);
}

struct error *store_finish(struct store *store, const struct info *info)
{
	return store->sender ? sender_finish(store->sender, info) : writer_set_info(store->writer, info);
}

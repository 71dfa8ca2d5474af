#include "record/store.h"

#include <string.h>

#include "record/remote/sender.h"

struct store {
	GMutex lock;
	struct block_builder *builder;
	struct writer *writer; // one of these two is set
	struct sender *sender;
};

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
	block_builder_destroy(store->builder);
	g_mutex_clear(&store->lock);
	g_free(store);
}

static void add_block(struct store *store, const struct block_header *block)
{
	if (store->sender)
		sender_add(store->sender, block);
	else
		writer_add(store->writer, block);
}

void store_describe(struct store *store, enum block_type type, const struct section *sections, unsigned count)
{
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&store->lock);
	struct block_header header = { .type = type, .section_count = count };
	add_block(store, block_build(store->builder, header, sections));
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
	add_block(store, chunk);
}

struct writer_totals store_totals(struct store *store)
{
	return store->sender ? sender_totals(store->sender) : writer_totals(store->writer);
}

struct error *store_finish(struct store *store, const struct info *info)
{
	return store->sender ? sender_finish(store->sender, info) : writer_set_info(store->writer, info);
}

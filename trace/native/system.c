#include "trace/native/system.h"

#include <inttypes.h>

#include "trace/native/chunk_cache.h"
#include "trace/notice.h"
#include "utils/log.h"

#define BLOCKS_AHEAD 3

struct system_entry {
	struct chunk_entry block;
	bool ends_thread;
};

struct system_reader {
	const struct native *native;
	struct chunk_cache *cache;
	const struct task *task;
	uint64_t seek_time;
	uint32_t next_block;
	bool has_ended;
	uint8_t *memory; // of the block in hand
	GArray *events;
};

void system_blocks_add(struct native *native, const struct block_header *header, uint64_t offset)
{
	if (!native->system_blocks)
		native->system_blocks =
			g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	GArray *entries = g_hash_table_lookup(native->system_blocks, GUINT_TO_POINTER(header->task));
	if (!entries) {
		entries = g_array_new(false, false, sizeof(struct system_entry));
		g_hash_table_insert(native->system_blocks, GUINT_TO_POINTER(header->task), entries);
	}
	struct system_entry entry = {
		{ .offset = offset, .last_time = header->last_time, .size = sizeof(*header) + header->size },
		header->flags & BLOCK_ENDS_THREAD
	};
	g_array_append_val(entries, entry);
}

static GArray *entries_of(const struct native *native, const struct task *task)
{
	return native->system_blocks
		       ? g_hash_table_lookup(native->system_blocks, GUINT_TO_POINTER(task->public.tid))
		       : NULL;
}

struct system_reader *system_reader_create(const struct reading *reading, const struct task *task)
{
	const struct native *native = reading->trace->native;
	const GArray *entries = entries_of(native, task);
	if (!entries && !reading->follows)
		return NULL;
	struct system_reader *reader = g_new(struct system_reader, 1);
	*reader = (struct system_reader){ .native = native,
					  .cache = reading->chunks,
					  .task = task,
					  .seek_time = reading->seek_time,
					  .events = g_array_new(false, false, sizeof(struct side_event)) };
	// An earlier thread may have had the same tid.
	for (uint32_t i = 0; entries && i < entries->len; i++) {
		const struct system_entry *entry = &g_array_index(entries, struct system_entry, i);
		if (entry->ends_thread && entry->block.last_time < task->public.time)
			reader->next_block = i + 1;
	}
	return reader;
}

void system_reader_destroy(struct system_reader *reader)
{
	if (!reader)
		return;
	g_array_unref(reader->events);
	g_free(reader->memory);
	g_free(reader);
}

static void decode(struct system_reader *reader, const struct block *block)
{
	const struct unpacked_section *sections = block->sections;
	const struct system_record *records = (const void *)sections[SYSTEM_RECORDS].bytes;
	const uint64_t *deltas = (const void *)sections[SYSTEM_DELTAS].bytes;
	size_t count = MIN(sections[SYSTEM_RECORDS].size / sizeof(*records),
			   sections[SYSTEM_DELTAS].size / sizeof(*deltas));
	const struct task *task = reader->task;
	uint64_t time = block->header.first_time, from = task->previous ? task->previous->until : 0;
	uint32_t position = 0, kept = 0;
	struct side_event *events = (struct side_event *)g_array_set_size(reader->events, count)->data;
	for (size_t i = 0; i < count; i++) {
		time += deltas[i];
		struct side_event event = { .time = time,
					    .text = (const char *)sections[SYSTEM_PAYLOADS].bytes + position,
					    .notice = records[i].value,
					    .cpu = records[i].cpu,
					    .size = MIN(records[i].size,
							sections[SYSTEM_PAYLOADS].size - position),
					    .kind = records[i].kind };
		position += event.size;
		reader->has_ended |= time >= task->until;
		if (time >= from && time < task->until)
			events[kept++] = event;
	}
	g_array_set_size(reader->events, kept);
}

static void read_block(struct system_reader *reader, struct chunk_entry *entry)
{
	g_clear_pointer(&reader->memory, g_free);
	struct block block;
	if (chunk_cache_take_block(reader->cache, entry, &block)) {
		reader->memory = block.memory;
		decode(reader, &block);
	} else if (!entry->is_damaged) {
		log_note("%s is damaged at byte %" PRIu64 ": task %u lacks some of the kernel's events",
			 reader->native->path, entry->offset, reader->task->public.tid);
		entry->is_damaged = true;
	}
}

bool system_reader_next(struct system_reader *reader, const struct side_event **first,
			const struct side_event **end)
{
	GArray *entries = entries_of(reader->native, reader->task);
	uint64_t from = MAX(reader->seek_time, reader->task->previous ? reader->task->previous->until : 0);
	g_array_set_size(reader->events, 0);
	while (!reader->events->len && !reader->has_ended && entries && reader->next_block < entries->len) {
		struct system_entry *entry =
			&g_array_index(entries, struct system_entry, reader->next_block++);
		reader->has_ended = entry->ends_thread;
		if (entry->block.last_time < from)
			continue;
		for (uint32_t i = 1; i <= MIN(BLOCKS_AHEAD, entries->len - reader->next_block); i++)
			chunk_cache_prefetch(reader->cache, &entry[i].block, 0);
		read_block(reader, &entry->block);
	}
	*first = (const struct side_event *)reader->events->data;
	*end = reader->events->len ? *first + reader->events->len : *first;
	return reader->events->len;
}

void system_events_visit(const struct trace *trace,
			 void (*visit)(struct task *task, const struct side_event *event, void *context),
			 void *context)
{
	if (!trace->native)
		return;
	scoped(chunk_cache) cache = chunk_cache_create(trace->native, false);
	const struct reading reading = { .trace = (struct trace *)trace, .chunks = cache };
	for (uint32_t id = 0; id < trace->tasks->len; id++) {
		struct system_reader *reader = system_reader_create(&reading, task_of(trace, id));
		for (const struct side_event *event, *end;
		     reader && system_reader_next(reader, &event, &end);)
			for (; event < end; event++)
				if (event->kind == SYSTEM_NOTICE && event->notice < NOTICE_FIRST_USER)
					visit(task_of(trace, id), event, context);
		system_reader_destroy(reader);
	}
}

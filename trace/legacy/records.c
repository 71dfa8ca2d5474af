#include "trace/legacy/records.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>

#include "trace/native/block.h"
#include "trace/values.h"
#include "utils/log.h"

#define HAS_PAYLOAD 4
#define ALIGNMENT 8
#define MAX_VALUES_SIZE 4096
#define MIN_CAPACITY 8192
#define MIN_CACHE_BITS 13
#define MAX_CACHE_BITS 19
#define MAX_RESYNC_GAP (3600 * NS_PER_SECOND)

char *record_file_path(const struct trace *trace, const struct task *task)
{
	return g_strdup_printf("%s/%u.dat", trace->path, task->public.tid);
}

size_t record_file_read(const char *path, void *buffer, size_t size, uint64_t offset)
{
	scoped_fd fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd >= 0)
		return read_at(fd, buffer, size, offset);
	log_note("cannot read %s: %s; its calls are missing", path, g_strerror(errno));
	return 0;
}

static void init_at(struct record_reader *reader, struct trace *trace, struct task *task, size_t capacity,
		    uint64_t offset)
{
	capacity = MAX(capacity, MIN_CAPACITY);
	*reader = (struct record_reader){ .trace = trace,
					  .task = task,
					  .path = record_file_path(trace, task),
					  .buffer = g_malloc(capacity),
					  .capacity = capacity,
					  .buffer_offset = offset,
					  .time = task->first_time };
}

// After an exec, a thread's records go on in the same file: read past those of its earlier tasks.
static void find_start(struct trace *trace, struct task *task, size_t capacity)
{
	g_autoptr(GPtrArray) unknown = g_ptr_array_new();
	for (; !task->file_offset_known; task = task->previous)
		g_ptr_array_add(unknown, task);
	for (uint32_t i = unknown->len; i--;) {
		task = unknown->pdata[i];
		scoped_record_reader reader;
		init_at(&reader, trace, task->previous, capacity, task->previous->file_offset);
		for (struct record record; record_reader_next(&reader, &record);)
			;
		task->file_offset = reader.buffer_offset + reader.position;
		task->file_offset_known = true;
	}
}

void record_reader_init(struct record_reader *reader, struct trace *trace, struct task *task, size_t capacity)
{
	find_start(trace, task, capacity);
	init_at(reader, trace, task, capacity, task->file_offset);
}

void record_reader_fork(const struct record_reader *reader, struct record_reader *copy)
{
	init_at(copy, reader->trace, reader->task, reader->capacity,
		reader->buffer_offset + reader->position);
}

void record_reader_clear(struct record_reader *reader)
{
	g_free(reader->buffer);
	g_free(reader->path);
}

// Returns how many bytes are at the position: at least `size`, unless the file ends first.
static size_t fill(struct record_reader *reader, size_t size)
{
	size_t available = reader->filled - reader->position;
	if (available >= size || reader->has_read_all)
		return available;
	if (size > reader->capacity) {
		reader->capacity = size;
		reader->buffer = g_realloc(reader->buffer, size);
	}
	reader->buffer_offset += reader->position;
	reader->position = 0;
	reader->filled =
		record_file_read(reader->path, reader->buffer, reader->capacity, reader->buffer_offset);
	reader->has_read_all = reader->filled < reader->capacity;
	return reader->filled;
}

void address_cache_grow(struct address_cache *cache)
{
	cache->misses = 0;
	if (cache->bits >= MAX_CACHE_BITS)
		return;
	g_free(cache->slots);
	cache->bits = MAX(cache->bits + 2, MIN_CACHE_BITS);
	cache->slots = g_new0(struct cached_address, 1U << cache->bits);
}

uint32_t legacy_resolve_address(struct trace *trace, const struct trace_session *session, uint64_t time,
				uint64_t address)
{
	uint64_t key = address_key(session, address), offset = 0, ignored;
	struct cached_address *slot = address_slot(&trace->legacy->addresses, key);
	if (slot->key == key)
		return slot->function;

	uint32_t id = trace_find_symbol(trace, session, time, address, &offset);
	bool is_constant = id == trace_find_symbol(trace, session, 0, address, &ignored) &&
			   id == trace_find_symbol(trace, session, UINT64_MAX, address, &ignored);
	if (!id)
		id = store_unknown_address(trace, address);
	else if (!function_of(trace, id)->hook_offset)
		function_of(trace, id)->hook_offset = offset;
	if (is_constant && session->id < UINT16_MAX)
		*slot = (struct cached_address){ key, id };
	if (is_constant && ++trace->legacy->addresses.misses >> trace->legacy->addresses.bits)
		address_cache_grow(&trace->legacy->addresses);
	return id;
}

static size_t padded(size_t size)
{
	return (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

// Returns the record's whole size, or 0 if its payload cannot be told from what follows.
static size_t read_payload(struct record_reader *reader, struct record *record)
{
	const size_t head = sizeof(struct stored_record);
	size_t available = fill(reader, head + MAX_VALUES_SIZE) - head, start = head;
	if (record->type == RECORD_EVENT) {
		uint16_t length;
		if (available < sizeof(length))
			return 0;
		memcpy(&length, reader->buffer + reader->position + head, sizeof(length));
		start += sizeof(length);
		record->size = length;
	} else {
		const struct value_list *list =
			trace_value_list(reader->trace, record->function,
					 record->type == RECORD_ENTRY ? SIDE_ARGUMENTS : SIDE_RETVAL);
		ssize_t size =
			list ? value_payload_size(list, reader->buffer + reader->position + head, available)
			     : -1;
		if (size < 0)
			return 0;
		record->size = size;
	}
	size_t total = padded(start + record->size);
	if (fill(reader, total) < total)
		return 0;
	record->payload = reader->buffer + reader->position + start;
	return total;
}

static bool has_magic(const struct stored_record *stored)
{
	return (stored->word >> 3 & 7) == RECORD_MAGIC;
}

static void report_damage(struct record_reader *reader, const char *what)
{
	if (!reader->task->is_damaged)
		log_note("%s %s at byte %" PRIu64 ": some calls or values of task %u are missing",
			 reader->path, what, reader->buffer_offset + reader->position,
			 reader->task->public.tid);
	reader->task->is_damaged = true;
}

// Three bits of magic are weak evidence, so the time has to fit as well.
static void find_next_record(struct record_reader *reader, size_t stride)
{
	struct stored_record stored;
	for (; fill(reader, sizeof(stored)) >= sizeof(stored); reader->position += stride) {
		memcpy(&stored, reader->buffer + reader->position, sizeof(stored));
		if (has_magic(&stored) && stored.time - reader->time < MAX_RESYNC_GAP)
			return;
	}
	reader->position = reader->filled;
}

// A time that is garbled into the future would make every later one seem to run backwards.
static bool is_time_garbled(const struct record_reader *reader, uint64_t time, size_t record_size)
{
	struct stored_record next;
	if (time < reader->time + SUSPECT_GAP ||
	    reader->filled - reader->position < record_size + sizeof(next))
		return false;
	memcpy(&next, reader->buffer + reader->position + record_size, sizeof(next));
	return has_magic(&next) && next.time >= reader->time && next.time < time - SUSPECT_GAP;
}

bool record_reader_next(struct record_reader *reader, struct record *record)
{
	struct stored_record stored;
	for (;;) {
		size_t available = fill(reader, 2 * sizeof(stored));
		if (available < sizeof(stored)) {
			if (available)
				report_damage(reader, "is cut");
			return false;
		}
		memcpy(&stored, reader->buffer + reader->position, sizeof(stored));
		if (has_magic(&stored))
			break;
		report_damage(reader, "is damaged");
		find_next_record(reader, 1);
	}
	if (stored.time >= reader->task->until && reader->task->public.ends_in_exec)
		return false;

	*record = (struct record){ .time = stored.time,
				   .address = stored.word >> 16,
				   .type = stored.word & 3,
				   .depth = stored.word >> 6 & RECORD_DEPTH_MASK,
				   .offset = reader->buffer_offset + reader->position,
				   .stored = stored };
	if (record->type <= RECORD_EXIT)
		record->function = legacy_resolve_address(reader->trace, reader->task->public.session,
							  record->time, record->address);
	size_t size = stored.word & HAS_PAYLOAD ? read_payload(reader, record) : sizeof(stored);
	if (size && is_time_garbled(reader, record->time, size)) {
		report_damage(reader, "has an impossible time");
		record->time = reader->time;
	}
	reader->time = record->type == RECORD_LOST ? reader->time : record->time;
	if (size) {
		reader->position += size;
	} else {
		report_damage(reader, "has a payload of unknown size");
		reader->position += sizeof(stored);
		find_next_record(reader, ALIGNMENT);
	}
	return true;
}

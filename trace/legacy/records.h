// The records of a TID.dat file, as they are stored.
#pragma once

#include "trace/legacy/legacy.h"

#define RECORD_DEPTH_MASK 0x3ff
#define RECORD_MAGIC 5
#define SUSPECT_GAP (1U << 26) // ns: after a longer one, a record's time is checked against the next

enum record_type {
	RECORD_ENTRY,
	RECORD_EXIT,
	RECORD_LOST,
	RECORD_EVENT,
};

struct stored_record {
	uint64_t time;
	uint64_t word; // from bit 0: type (2), has a payload (1), magic (3), depth (10), address (48)
};

struct record {
	uint64_t time;
	uint64_t address; // or the event's id, or the number of records lost
	enum record_type type;
	uint32_t depth;
	uint32_t function;
	uint32_t size;
	const uint8_t *payload; // or NULL; valid until the next record
	uint64_t offset;        // in the file
	struct stored_record stored;
};

// A copy made by record_reader_fork() reads ahead without moving the original.
struct record_reader {
	struct trace *trace;
	struct task *task;
	char *path;
	uint8_t *buffer;
	size_t capacity, position, filled;
	uint64_t buffer_offset; // in the file
	uint64_t time;          // of the latest record
	bool has_read_all;
};

char *record_file_path(const struct trace *trace, const struct task *task);
// Opens the file each time, because there can be more tasks than descriptors.
size_t record_file_read(const char *path, void *buffer, size_t size, uint64_t offset);

void record_reader_init(struct record_reader *reader, struct trace *trace, struct task *task,
			size_t capacity);
void record_reader_fork(const struct record_reader *reader, struct record_reader *copy);
void record_reader_clear(struct record_reader *reader);
#define scoped_record_reader __attribute__((cleanup(record_reader_clear))) struct record_reader
// False at the end of the task. Damage is reported once, and skipped.
bool record_reader_next(struct record_reader *reader, struct record *record);

void address_cache_grow(struct address_cache *cache);
uint32_t legacy_resolve_address(struct trace *trace, const struct trace_session *session, uint64_t time,
				uint64_t address);

static inline uint64_t address_key(const struct trace_session *session, uint64_t address)
{
	return address | (uint64_t)(session->id + 1) << 48;
}

static inline struct cached_address *address_slot(const struct address_cache *cache, uint64_t key)
{
	return &cache->slots[key * 0x9e3779b97f4a7c15 >> (64 - cache->bits)];
}

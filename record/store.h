// Where the recorder's blocks go. Any thread may call these.
#pragma once

#include "record/remote/options.h"
#include "trace/write/writer.h"

struct store;

// `remote` may be NULL.
struct error *store_create(const char *path, uint64_t max_size, const struct info *info,
			   const struct remote_options *remote, struct store **ret);
void store_destroy(struct store *store);

// Any block but a chunk: its record, its strings, and the sections that follow those.
void store_describe(struct store *store, enum block_type type, const struct section *sections,
		    unsigned count);
// The same, with a record and at most one string, which the record refers to as STORE_FIRST_STRING.
void store_record(struct store *store, enum block_type type, const void *record, size_t size,
		  const char *text);
#define STORE_FIRST_STRING 1
void store_chunk(struct store *store, const struct block_header *chunk);

// For --ring, before any block: chunks stay in memory until they are saved.
void store_use_ring(struct store *store, uint64_t bytes_per_thread);
uint64_t store_ring_size(const struct store *store); // 0 without
void store_begin_thread(struct store *store, uint32_t task, uint32_t tid);
void store_end_thread(struct store *store, uint32_t task);
// While it is held, the ring grows instead of forgetting.
void store_hold_ring(struct store *store, bool is_held);
// Writes a whole recording.
void store_copy_ring(struct store *store, struct writer *writer);
// Into the store's own directory, at the end. Gives the number of calls that the ring has forgotten.
uint64_t store_save_ring(struct store *store);

struct writer_totals store_totals(struct store *store);
struct error *store_finish(struct store *store, const struct info *info);

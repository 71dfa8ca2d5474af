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

struct writer_totals store_totals(struct store *store);
struct error *store_finish(struct store *store, const struct info *info);

// Writes a data directory. Blocks may be added from several threads.
#pragma once

#include "trace/info.h"
#include "trace/write/block.h"
#include "utils/error.h"

struct writer;

// `max_size` is 0 for no limit.
struct error *writer_create(const char *path, uint64_t max_size, const struct info *info,
			    struct writer **ret);
void writer_destroy(struct writer *writer);
DEFINE_SCOPED(writer, writer_destroy)

// Once a block does not fit, the file ends with the one before it, and all later ones are dropped.
void writer_add(struct writer *writer, const struct block_header *block);
struct error *writer_set_info(struct writer *writer, const struct info *info);

struct writer_totals {
	uint64_t bytes;
	uint64_t calls;
	uint64_t dropped_calls;
	const char *stop_reason; // NULL while blocks are being written
};

struct writer_totals writer_totals(struct writer *writer);

bool write_all_at(int fd, const void *bytes, size_t size, off_t offset);
// Whether `size` more bytes would eat into the reserve of the disk that holds `fd`.
bool disk_would_fill(int fd, size_t size);

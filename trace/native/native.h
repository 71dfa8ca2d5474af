// Reads our own format. Opening indexes the chunks by their headers and loads every other block.
#pragma once

#include <zstd.h>

#include "trace/source.h"

struct chunk_entry {
	uint64_t offset; // of its header
	uint64_t first_time, last_time;
	uint32_t size; // with its header
	uint32_t sequence;
	bool is_damaged; // and reported
};

struct native {
	int fd;
	char *path;
	uint64_t indexed;    // the next block starts here
	uint64_t last_block; // where the one before it did
	uint64_t end_time;   // of an excerpt: the calls that its process left open last until then
	ZSTD_DCtx *zstd;     // for the main thread: making one is slow in a virtual machine
	bool is_running;     // the recorder may still append
	bool has_fibers;
	GHashTable *system_blocks; // by tid; or NULL
};

// Whether its BLOCKS_FILE starts as ours do.
bool native_has_blocks(const struct trace *trace);
// `text` is what follows INFO_MAGIC.
struct error *native_open(struct trace *trace, const char *text);
void native_destroy(struct native *native);
// Takes in the blocks that were appended since.
void native_refresh(struct trace *trace);
// Gives back the disk space of the blocks that were taken in. They cannot be read again.
void native_erase_indexed(const struct native *native);

struct source *native_source_create(struct reading *reading, struct task *task);

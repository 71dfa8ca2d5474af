// One block, checked and unpacked. Safe on any thread.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <zstd.h>

#include "trace/format.h"

struct unpacked_section {
	const uint8_t *bytes; // aligned to 8, and followed by a NUL
	uint32_t size;
};

struct block {
	struct block_header header;
	struct unpacked_section sections[BLOCK_MAX_SECTIONS]; // those that it lacks are empty
	uint8_t *memory;                                      // for g_free()
	size_t memory_size;
	bool is_partial; // see block_read_some()
};

// Fewer than `size` bytes only at the end of the file, or on an error.
size_t read_at(int fd, void *buffer, size_t size, uint64_t offset);
bool block_header_is_valid(const struct block_header *header);

// It may look at the sections before this one.
typedef bool section_test(const struct block *block, size_t section);

// False if the block is damaged. From the first section that is not wanted, they all stay empty.
bool block_read_some(int fd, uint64_t offset, uint32_t size, ZSTD_DCtx *zstd, section_test *is_wanted,
		     struct block *block);

static inline bool block_read(int fd, uint64_t offset, uint32_t size, ZSTD_DCtx *zstd, struct block *block)
{
	return block_read_some(fd, offset, size, zstd, NULL, block);
}

// Strings are used where they lie: a section always ends in a NUL.
static inline const char *block_string(const struct block *block, uint32_t offset)
{
	const struct unpacked_section *strings = &block->sections[SECTION_STRINGS];
	return (const char *)strings->bytes + MIN(offset, strings->size);
}

static inline const void *block_record(const struct block *block, size_t size)
{
	return block->sections[SECTION_RECORD].size >= size ? block->sections[SECTION_RECORD].bytes : NULL;
}

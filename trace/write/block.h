// Builds blocks: compresses their sections and adds the checksums.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "trace/format.h"
#include "utils/scoped.h"

struct section {
	const void *bytes;
	size_t size;
};

// One for each thread that builds blocks.
struct block_builder;

struct block_builder *block_builder_create(void);
void block_builder_destroy(struct block_builder *builder);
DEFINE_SCOPED(block_builder, block_builder_destroy)

// It is on at first.
void block_builder_set_compression(struct block_builder *builder, bool compresses);

// Completes `header`, whose section_count is set. The block, header first, is valid until the next call.
const struct block_header *block_build(struct block_builder *builder, struct block_header header,
				       const struct section *sections);

static inline size_t block_size(const struct block_header *block)
{
	return sizeof(*block) + block->size;
}

// A block's string section. Adding NULL gives the empty string.
GString *block_strings_create(void);
uint32_t block_strings_add(GString *strings, const char *text);
// For strings that repeat. `offsets` borrows each text as a key.
uint32_t block_strings_share(GString *strings, GHashTable *offsets, const char *text);

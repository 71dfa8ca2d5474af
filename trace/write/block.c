#include "trace/write/block.h"

#include <string.h>
#include <xxhash.h>
#define ZSTD_STATIC_LINKING_ONLY // for ZSTD_c_literalCompressionMode
#include <zstd.h>

// Below this, a zstd frame's own overhead eats the gain.
#define MIN_COMPRESSED_SIZE 64

// 0 leaves a parameter to zstd.
struct effort {
	int level; // below 0, it looks for fewer matches, and leaves out entropy coding
	int min_match;
	int hash_log;
	int codes_literals;
};

static const struct effort full_effort = { .level = 1 };
// The program waits for symbols, and for values, which are ten times the size of their calls.
static const struct effort quick_effort = { .level = -3 };
// Calls repeat in long runs, of few kinds.
static const struct effort effort_for_ops = { .level = 1, .min_match = 7, .hash_log = 12 };
// Times repeat only by chance: all the gain is in entropy coding.
static const struct effort effort_for_times = {
	.level = -1000, .min_match = 7, .hash_log = 6, .codes_literals = true
};

struct block_builder {
	ZSTD_CCtx *compressor;
	uint8_t *buffer;
	size_t capacity;
	bool is_plain;
};

struct block_builder *block_builder_create(void)
{
	struct block_builder *builder = g_new0(struct block_builder, 1);
	builder->compressor = ZSTD_createCCtx();
	return builder;
}

void block_builder_destroy(struct block_builder *builder)
{
	if (!builder)
		return;
	ZSTD_freeCCtx(builder->compressor);
	g_free(builder->buffer);
	g_free(builder);
}

void block_builder_set_compression(struct block_builder *builder, bool compresses)
{
	builder->is_plain = !compresses;
}

static const struct effort *effort_for(enum block_type type, unsigned section)
{
	if (type != BLOCK_CHUNK)
		return type == BLOCK_MODULE ? &quick_effort : &full_effort;
	return section == CHUNK_OPS                               ? &effort_for_ops
	       : section == CHUNK_DELTAS || section == CHUNK_WIDE ? &effort_for_times
	       : section == CHUNK_PAYLOADS                        ? &quick_effort
								  : &full_effort;
}

static size_t store_section(ZSTD_CCtx *compressor, const struct section *section, const struct effort *effort,
			    uint8_t *out)
{
	if (compressor && section->size >= MIN_COMPRESSED_SIZE) {
		ZSTD_CCtx_reset(compressor, ZSTD_reset_session_only);
		ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, effort->level);
		ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, effort->min_match);
		ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, effort->hash_log);
		ZSTD_CCtx_setParameter(compressor, ZSTD_c_literalCompressionMode, effort->codes_literals);
		size_t size =
			ZSTD_compress2(compressor, out, section->size - 1, section->bytes, section->size);
		if (!ZSTD_isError(size))
			return size;
	}
	if (section->size)
		memcpy(out, section->bytes, section->size);
	return section->size;
}

const struct block_header *block_build(struct block_builder *builder, struct block_header header,
				       const struct section *sections)
{
	size_t position = sizeof(header) + header.section_count * sizeof(struct section_header),
	       needed = position;
	for (unsigned i = 0; i < header.section_count; i++)
		needed += sections[i].size;
	if (needed > builder->capacity) {
		g_free(builder->buffer);
		builder->capacity = 2 * needed;
		builder->buffer = g_malloc(builder->capacity);
	}

	struct section_header *table = (void *)(builder->buffer + sizeof(header));
	for (unsigned i = 0; i < header.section_count; i++) {
		table[i].size = sections[i].size;
		table[i].stored_size =
			store_section(builder->is_plain ? NULL : builder->compressor, &sections[i],
				      effort_for(header.type, i), builder->buffer + position);
		position += table[i].stored_size;
	}
	header.magic = BLOCK_MAGIC;
	header.size = position - sizeof(header);
	header.payload_checksum = XXH3_64bits(table, header.size);
	header.header_checksum = XXH3_64bits(&header, offsetof(struct block_header, header_checksum));
	return memcpy(builder->buffer, &header, sizeof(header));
}

GString *block_strings_create(void)
{
	return g_string_new_len("", 1);
}

uint32_t block_strings_add(GString *strings, const char *text)
{
	if (!text || !*text)
		return 0;
	uint32_t offset = strings->len;
	g_string_append_len(strings, text, strlen(text) + 1);
	return offset;
}

uint32_t block_strings_share(GString *strings, GHashTable *offsets, const char *text)
{
	gpointer offset = text ? g_hash_table_lookup(offsets, text) : NULL;
	if (text && !offset) {
		offset = GUINT_TO_POINTER(block_strings_add(strings, text));
		g_hash_table_insert(offsets, (gpointer)text, offset);
	}
	return GPOINTER_TO_UINT(offset);
}

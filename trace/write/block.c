#include "trace/write/block.h"

#include <string.h>
#include <xxhash.h>
#include <zstd.h>

// Below this, a zstd frame's own overhead eats the gain.
#define MIN_COMPRESSED_SIZE 64

// Below 0, zstd leaves out entropy coding.
#define QUICK_LEVEL (-3)

enum effort {
	EFFORT_FULL,
	EFFORT_ENTROPY,
	EFFORT_MATCHES,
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

// The program waits for symbols, and for values, which are ten times the size of their calls.
static enum effort effort_for(enum block_type type, unsigned section)
{
	if (type == BLOCK_CHUNK && (section == CHUNK_DELTAS || section == CHUNK_WIDE))
		return EFFORT_ENTROPY;
	return (type == BLOCK_CHUNK && section == CHUNK_PAYLOADS) || type == BLOCK_MODULE ? EFFORT_MATCHES
											  : EFFORT_FULL;
}

static size_t store_section(ZSTD_CCtx *compressor, const struct section *section, enum effort effort,
			    uint8_t *out)
{
	if (compressor && section->size >= MIN_COMPRESSED_SIZE) {
		ZSTD_CCtx_reset(compressor, ZSTD_reset_session_and_parameters);
		ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel,
				       effort == EFFORT_MATCHES ? QUICK_LEVEL : 1);
		// Times repeat only by chance: all the gain is in entropy coding, so look for few matches.
		if (effort == EFFORT_ENTROPY) {
			ZSTD_CCtx_setParameter(compressor, ZSTD_c_minMatch, 7);
			ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, 6);
		}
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

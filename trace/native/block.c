#include "trace/native/block.h"

#include <errno.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

size_t read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
	size_t done = 0;
	while (done < size) {
		ssize_t count = pread(fd, (char *)buffer + done, size - done, offset + done);
		if (count > 0)
			done += count;
		else if (count == 0 || errno != EINTR)
			break;
	}
	return done;
}

static bool has_checksum(const void *bytes, size_t size, uint32_t checksum)
{
	return (uint32_t)XXH3_64bits(bytes, size) == checksum;
}

bool block_header_is_valid(const struct block_header *header)
{
	return header->magic == BLOCK_MAGIC &&
	       has_checksum(header, offsetof(struct block_header, header_checksum),
			    header->header_checksum) &&
	       header->size <= BLOCK_MAX_SIZE &&
	       header->section_count * sizeof(struct section_header) <= header->size;
}

static size_t room_for(uint32_t size)
{
	return ((size_t)size + 8) & ~(size_t)7;
}

static bool unpack_sections(const uint8_t *payload, ZSTD_DCtx *zstd, section_test *is_wanted,
			    struct block *block)
{
	// A later release may add sections; they come last.
	const struct section_header *sections = (const void *)payload;
	size_t count = MIN(block->header.section_count, BLOCK_MAX_SECTIONS);
	size_t stored = block->header.section_count * sizeof(*sections);
	const uint8_t *from = payload + stored;
	for (size_t i = 0; i < count; i++) {
		stored += sections[i].stored_size;
		block->memory_size += room_for(sections[i].size);
	}
	if (stored > block->header.size || block->memory_size > BLOCK_MAX_SIZE + 8 * BLOCK_MAX_SECTIONS)
		return false;

	uint8_t *to = block->memory = g_try_malloc(block->memory_size + 1);
	for (size_t i = 0; to && i < count; i++) {
		uint32_t size = sections[i].size;
		block->is_partial |= size && is_wanted && !is_wanted(block, i);
		if (block->is_partial)
			size = 0;
		else if (sections[i].stored_size == size)
			memcpy(to, from, size);
		else if (ZSTD_decompressDCtx(zstd, to, size, from, sections[i].stored_size) != size)
			return false;
		to[size] = '\0';
		block->sections[i] = (struct unpacked_section){ to, size };
		to += room_for(size);
		from += sections[i].stored_size;
	}
	return to;
}

bool block_read_some(int fd, uint64_t offset, uint32_t size, ZSTD_DCtx *zstd, section_test *is_wanted,
		     struct block *block)
{
	static const uint64_t nothing;
	*block = (struct block){ 0 };
	for (int i = 0; i < BLOCK_MAX_SECTIONS; i++)
		block->sections[i].bytes = (const uint8_t *)&nothing;

	g_autofree uint8_t *stored = g_try_malloc(size);
	if (!stored || read_at(fd, stored, size, offset) != size)
		return false;
	memcpy(&block->header, stored, sizeof(block->header));
	const uint8_t *payload = stored + sizeof(block->header);
	if (block_header_is_valid(&block->header) && block->header.size == size - sizeof(block->header) &&
	    has_checksum(payload, block->header.size, block->header.payload_checksum) &&
	    unpack_sections(payload, zstd, is_wanted, block))
		return true;
	g_clear_pointer(&block->memory, g_free);
	block->memory_size = 0;
	return false;
}

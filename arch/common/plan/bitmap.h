// One bit for each byte of a span of code. Offsets outside the span are never set.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct bitmap {
	uint64_t *bits;
	uint32_t start, size;
};

static inline struct bitmap bitmap_create(uint32_t start, uint32_t end)
{
	return (struct bitmap){ g_new0(uint64_t, (end - start) / 64 + 1), start, end - start };
}

static inline bool bitmap_get(const struct bitmap *map, uint64_t offset)
{
	offset -= map->start;
	return offset < map->size && (map->bits[offset / 64] >> offset % 64 & 1);
}

static inline void bitmap_set(struct bitmap *map, uint64_t offset)
{
	offset -= map->start;
	if (offset < map->size)
		map->bits[offset / 64] |= 1ULL << offset % 64;
}

static inline void bitmap_fill(struct bitmap *map, uint32_t start, uint32_t end, bool value)
{
	for (uint32_t offset = start - map->start; offset < end - map->start && offset < map->size; offset++)
		map->bits[offset / 64] =
			(map->bits[offset / 64] & ~(1ULL << offset % 64)) | (uint64_t)value << offset % 64;
}

static inline bool bitmap_any(const struct bitmap *map, uint32_t start, uint32_t end)
{
	for (uint32_t offset = start; offset < end; offset++)
		if (bitmap_get(map, offset))
			return true;
	return false;
}

// Both cover the same span.
static inline void bitmap_add(struct bitmap *map, const struct bitmap *other)
{
	for (uint32_t i = 0; i <= map->size / 64; i++)
		if (other->bits[i])
			map->bits[i] |= other->bits[i];
}

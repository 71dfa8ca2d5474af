#include "trace/names.h"

#include <glib.h>
#include <string.h>
#include <xxhash.h>

#define FIRST_SLOT_COUNT 1024

// The hash is kept here, so that neither a miss nor growing has to touch the texts.
struct slot {
	uint32_t hash;
	uint32_t name; // NO_NAME in a free slot
};

static struct {
	GStringChunk *memory;
	const char **texts; // by number
	uint32_t count;
	struct slot *slots; // open addressing; at most half full
	size_t slot_count;
} names;

// With no `text`, the free slot for a name that is known to be new.
static struct slot *find_slot(uint32_t hash, const char *text)
{
	for (size_t i = hash;; i++) {
		struct slot *slot = &names.slots[i & (names.slot_count - 1)];
		if (slot->name == NO_NAME ||
		    (text && slot->hash == hash && strcmp(names.texts[slot->name], text) == 0))
			return slot;
	}
}

static void grow(void)
{
	g_autofree struct slot *old = names.slots;
	size_t old_count = names.slot_count;
	names.slot_count = MAX(2 * old_count, FIRST_SLOT_COUNT);
	names.slots = g_new0(struct slot, names.slot_count);
	names.texts = g_renew(const char *, names.texts, names.slot_count / 2 + 1);
	names.texts[NO_NAME] = "";
	for (size_t i = 0; i < old_count; i++) {
		if (old[i].name != NO_NAME)
			*find_slot(old[i].hash, NULL) = old[i];
	}
	if (!names.memory)
		names.memory = g_string_chunk_new(1 << 16);
}

uint32_t name_intern(const char *text)
{
	if (names.count == names.slot_count / 2)
		grow();
	size_t size = strlen(text);
	uint32_t hash = XXH3_64bits(text, size);
	struct slot *slot = find_slot(hash, text);
	if (slot->name == NO_NAME) {
		*slot = (struct slot){ hash, ++names.count };
		names.texts[slot->name] = g_string_chunk_insert_len(names.memory, text, size);
	}
	return slot->name;
}

uint32_t name_find(const char *text)
{
	return names.count ? find_slot(XXH3_64bits(text, strlen(text)), text)->name : NO_NAME;
}

const char *name_text(uint32_t name)
{
	return names.texts[name];
}

uint32_t name_limit(void)
{
	return names.count + 1;
}

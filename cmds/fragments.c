#include "cmds/fragments.h"

#include <stdarg.h>

#include "trace/id_table.h"

#define BLOCK_SIZE (64 << 10)

char *fragment_reserve(struct fragments *fragments, size_t size)
{
	size += PUT_MAX + FRAGMENT_STRIDE;
	if (fragments->room < size) {
		fragments->room = size + BLOCK_SIZE;
		fragments->cursor = g_malloc(fragments->room);
		fragments->blocks = g_slist_prepend(fragments->blocks, fragments->cursor);
	}
	return fragments->cursor;
}

const struct fragment *fragment_commit(struct fragments *fragments, uint32_t id, char *end)
{
	id_table_reach(fragments->by_id, fragments->count, id);
	fragments->by_id[id] = (struct fragment){ fragments->cursor, end - fragments->cursor };
	*end++ = '\0';
	fragments->room -= end - fragments->cursor;
	fragments->cursor = end;
	return &fragments->by_id[id];
}

const struct fragment *fragment_set(struct fragments *fragments, uint32_t id, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	return fragment_commit(fragments, id, stpcpy(fragment_reserve(fragments, strlen(text)), text));
}

const struct fragment *fragment_set_escaped(struct fragments *fragments, uint32_t id, enum escape escape,
					    const char *text)
{
	size_t size = strlen(text);
	char *to = fragment_reserve(fragments, size * ESCAPE_GROWTH);
	return fragment_commit(fragments, id, put_escaped(to, escape, text, size));
}

void fragments_clear(struct fragments *fragments)
{
	g_slist_free_full(fragments->blocks, g_free);
	g_free(fragments->by_id);
	*fragments = (struct fragments){ 0 };
}

#include "cmds/export/fragments.h"

#include <stdarg.h>

const struct fragment *fragment_set(struct fragments *fragments, uint32_t id, const char *format, ...)
{
	if (id >= fragments->count) {
		size_t count = (size_t)id + id / 2 + 1;
		fragments->by_id = g_renew(struct fragment, fragments->by_id, count);
		memset(fragments->by_id + fragments->count, 0,
		       (count - fragments->count) * sizeof(struct fragment));
		fragments->count = count;
	}
	va_list arguments;
	va_start(arguments, format);
	char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	size_t size = strlen(text);
	fragments->by_id[id] = (struct fragment){ g_realloc(text, MAX(size + 1, FRAGMENT_SHORT)), size };
	return &fragments->by_id[id];
}

void fragments_clear(struct fragments *fragments)
{
	for (size_t i = 0; i < fragments->count; i++)
		g_free(fragments->by_id[i].text);
	g_free(fragments->by_id);
	*fragments = (struct fragments){ 0 };
}

const struct fragment *fragment_name(struct fragments *names, struct trace *trace, uint32_t function,
				     enum escape escape)
{
	const struct fragment *known = fragment_find(names, function);
	if (known)
		return known;
	g_autofree char *name = escape_text(escape, trace_function_name(trace, function));
	return fragment_set(names, function, "%s", name);
}

// Appending to a GString in a hot loop, where GLib's own calls would take most of the time.
#pragma once

#include <glib.h>

#include "utils/escape.h"
#include "utils/put.h"

// Room for `size` bytes and PUT_MAX more. Fill it with put_*(), then commit the end.
static inline char *append_reserve(GString *to, size_t size)
{
	size_t length = to->len;
	if (G_UNLIKELY(to->allocated_len - length <= size + PUT_MAX)) {
		g_string_set_size(to, length + size + PUT_MAX);
		to->len = length;
	}
	return to->str + length;
}

static inline void append_commit(GString *to, char *end)
{
	to->len = end - to->str;
	*end = '\0';
}

static inline GString *append_restart(GString *to)
{
	append_commit(to, to->str);
	return to;
}

static inline void append_bytes(GString *to, const void *bytes, size_t size)
{
	append_commit(to, put_bytes(append_reserve(to, size), bytes, size));
}

static inline void append_text(GString *to, const char *text)
{
	append_bytes(to, text, strlen(text));
}

static inline void append_escaped(GString *to, enum escape escape, const void *text, size_t size)
{
	append_commit(to, put_escaped(append_reserve(to, size * ESCAPE_GROWTH), escape, text, size));
}

#include "utils/escape.h"

#include <glib.h>
#include <stdbool.h>

#include "utils/put.h"

static const char *const replacements[][128] = {
	[ESCAPE_HTML] = { ['<'] = "&lt;",
			  ['>'] = "&gt;",
			  ['&'] = "&amp;",
			  ['"'] = "&quot;",
			  ['\''] = "&#39;" },
	[ESCAPE_JSON] = { ['"'] = "\\\"", ['\\'] = "\\\\", ['<'] = "\\u003c" },
	[ESCAPE_DOT] = { ['"'] = "\\\"", ['\\'] = "\\\\", ['&'] = "&amp;" },
};

// Bidirectional overrides reorder the text around them, and XML has no U+FFFE or U+FFFF.
static bool is_harmless(gunichar c)
{
	return c >= 0xa0 && c <= 0x10ffff && !(c >= 0x2028 && c <= 0x202e) && !(c >= 0x2066 && c <= 0x2069) &&
	       c != 0xfffe && c != 0xffff;
}

static char *put_byte_code(char *to, enum escape escape, unsigned char byte)
{
	if (replacements[escape]['\\'])
		*to++ = '\\';
	to = put_literal(to, "\\x");
	return put_hex(put_hex(to, byte >> 4), byte & 15);
}

char *put_escaped(char *to, enum escape escape, const char *text, size_t size)
{
	for (const char *end = text + size; text < end;) {
		unsigned char byte = *text;
		size_t length = 1;
		if (byte >= ' ' && byte < 0x7f) {
			const char *replacement = replacements[escape][byte];
			if (replacement)
				to = put_bytes(to, replacement, strlen(replacement));
			else
				*to++ = *text;
		} else if (byte > 0x7f && is_harmless(g_utf8_get_char_validated(text, end - text))) {
			length = (unsigned char)g_utf8_skip[byte];
			to = put_bytes(to, text, length);
		} else {
			to = put_byte_code(to, escape, byte);
		}
		text += length;
	}
	return to;
}

char *escape_text(enum escape escape, const char *text)
{
	size_t size = strlen(text);
	char *escaped = g_malloc(size * ESCAPE_GROWTH + 1);
	char *end = put_escaped(escaped, escape, text, size);
	*end = '\0';
	return g_realloc(escaped, end - escaped + 1);
}

char *escape_csv_cell(const char *text)
{
	g_autofree char *visible = escape_text(ESCAPE_TERMINAL, text);
	GString *cell = g_string_new(visible);
	char first = visible[strspn(visible, " ")];
	if (first && strchr("=+-@", first))
		g_string_prepend_c(cell, '\'');
	if (strpbrk(visible, ",;\"")) {
		g_string_replace(cell, "\"", "\"\"", 0);
		g_string_prepend_c(cell, '"');
		g_string_append_c(cell, '"');
	}
	return g_string_free(cell, FALSE);
}

#include "utils/escape.h"

#include <glib.h>
#include <stdbool.h>

#include "utils/put.h"

#define EACH_BYTE 0x0101010101010101U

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
	*to++ = "0123456789abcdef"[byte >> 4];
	*to++ = "0123456789abcdef"[byte & 15];
	return to;
}

// Tests eight bytes at once: bit 7 of each of these sums says where its byte lies.
static inline bool is_printable_ascii(uint64_t word)
{
	return !((word | (word + EACH_BYTE) | ~(word + (0x80 - ' ') * EACH_BYTE)) & 0x80 * EACH_BYTE);
}

static inline bool holds_byte(uint64_t ascii, char byte)
{
	return ((ascii ^ byte * EACH_BYTE) - EACH_BYTE) & 0x80 * EACH_BYTE;
}

// True only if none of the eight needs escaping.
static inline bool is_plain_word(enum escape escape, const char *text)
{
	uint64_t word;
	memcpy(&word, text, sizeof(word));
	return is_printable_ascii(word) &&
	       (escape == ESCAPE_TERMINAL || (escape == ESCAPE_JSON && !holds_byte(word, '"') &&
					      !holds_byte(word, '\\') && !holds_byte(word, '<')));
}

char *put_escaped(char *to, enum escape escape, const char *text, size_t size)
{
	const char *end = text + size;
	for (; (size_t)(end - text) >= sizeof(uint64_t) && is_plain_word(escape, text);
	     text += sizeof(uint64_t))
		to = put_bytes(to, text, sizeof(uint64_t));
	while (text < end) {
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

char *put_csv_cell(char *to, const char *printable)
{
	bool is_quoted = strpbrk(printable, ",;\"");
	char first = printable[strspn(printable, " ")];
	if (is_quoted)
		*to++ = '"';
	if (first && strchr("=+-@", first))
		*to++ = '\'';
	for (const char *quote; (quote = strchr(printable, '"')); printable = quote + 1)
		to = put_literal(put_bytes(to, printable, quote - printable), "\"\"");
	to = stpcpy(to, printable);
	return is_quoted ? put_literal(to, "\"") : to;
}

char *escape_csv_cell(const char *text)
{
	g_autofree char *printable = escape_text(ESCAPE_TERMINAL, text);
	char *cell = g_malloc(csv_cell_room(strlen(printable)));
	*put_csv_cell(cell, printable) = '\0';
	return cell;
}

// Buffered text on stdout, in a pager or in a file. Appending never fails: after a write error the
// rest is dropped, output_failed() turns true so that long loops can stop, and output_finish() reports.
#pragma once

#include <stdbool.h>

#include "utils/error.h"
#include "utils/escape.h"
#include "utils/put.h"

enum markup {
	MARKUP_PLAIN,
	MARKUP_COLOR,
	MARKUP_HTML, // output_open() and output_finish() write the page around the text
};

enum style {
	STYLE_NONE,
	STYLE_RED,
	STYLE_GREEN,
	STYLE_YELLOW,
	STYLE_BLUE,
	STYLE_MAGENTA,
	STYLE_CYAN,
	STYLE_GRAY,
	STYLE_BOLD,
};

struct output_config {
	const char *path; // NULL for stdout. A file appears only once it is complete
	enum markup markup;
	bool pager; // if stdout is a terminal
};

struct output {
	char *cursor;
	char *limit;
	enum markup markup;
	int error; // errno of the first failed write
	char *buffer;
	struct sink *sink;
	struct write_behind *behind; // once the buffer has run full
};

struct error *output_open(const struct output_config *config, struct output **ret);
// Writes what is left and waits for the pager. A reader that went away (| head) is not an error.
struct error *output_finish(struct output *out);
void output_destroy(struct output *out);
DEFINE_SCOPED(output, output_destroy)

void output_flush(struct output *out);
void output_make_room(struct output *out, size_t size);

static inline bool output_failed(const struct output *out)
{
	return out->error;
}

// Room for `size` bytes (any size) and PUT_MAX more. Fill it with put_*(), then commit the end.
static inline char *output_reserve(struct output *out, size_t size)
{
	if (G_UNLIKELY((size_t)(out->limit - out->cursor) < size + PUT_MAX))
		output_make_room(out, size + PUT_MAX);
	return out->cursor;
}

static inline void output_commit(struct output *out, char *end)
{
	out->cursor = end;
}

// These append trusted text as it is.
static inline void output_bytes(struct output *out, const void *bytes, size_t size)
{
	output_commit(out, put_bytes(output_reserve(out, size), bytes, size));
}

static inline void output_text(struct output *out, const char *text)
{
	output_bytes(out, text, strlen(text));
}

static inline void output_char(struct output *out, char c)
{
	output_bytes(out, &c, 1);
}

static inline void output_spaces(struct output *out, size_t count)
{
	output_commit(out, put_spaces(output_reserve(out, count), count));
}

static inline void output_uint(struct output *out, uint64_t value)
{
	output_commit(out, put_uint(output_reserve(out, 0), value));
}

void output_printf(struct output *out, const char *format, ...) PRINTF_LIKE(2);

// These append untrusted text. A hot loop escapes each name once, with escape_text(), instead.
static inline enum escape markup_escape(enum markup markup)
{
	return markup == MARKUP_HTML ? ESCAPE_HTML : ESCAPE_TERMINAL;
}

void output_escaped(struct output *out, enum escape escape, const char *text);
void output_name(struct output *out, const char *text); // escaped for the output's markup

// The text that starts and ends a style: under PUT_MAX / 2 bytes, and "" where there is no markup.
const char *style_begin(enum markup markup, enum style style);
const char *style_end(enum markup markup, enum style style);
void output_styled(struct output *out, enum style style, const char *text); // untrusted text

char *put_long_duration(char *to, enum markup markup, uint64_t ns);

// DURATION_WIDTH columns, blank for 0, with the unit in its colour. At most PUT_MAX bytes.
static inline char *put_duration(char *to, enum markup markup, uint64_t ns)
{
	if (G_UNLIKELY(ns >= NS_PER_MS))
		return put_long_duration(to, markup, ns);
	if (!ns)
		return put_spaces(to, DURATION_WIDTH);
	uint32_t small = ns;
	return put_literal(put_duration_number(to, small / 1000, small % 1000), "us");
}

static inline void output_duration(struct output *out, uint64_t ns)
{
	output_commit(out, put_duration(output_reserve(out, 0), out->markup, ns));
}

// For a sentence: "2.061 ms", with no padding or colour. Free with g_free.
char *duration_text(uint64_t ns);
char *timestamp_text(uint64_t ns); // likewise: "876.040249040"

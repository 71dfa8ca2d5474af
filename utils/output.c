#include "utils/output.h"

#include <errno.h>
#include <stdarg.h>

#include "utils/write_behind.h"

#define BUFFER_SIZE (256 << 10)

static const struct {
	const char *color;
	const char *html;
} styles[] = {
	[STYLE_NONE] = { "", "" },
	[STYLE_RED] = { "\033[91m", "<span style='color:red'>" },
	[STYLE_GREEN] = { "\033[32m", "<span style='color:green'>" },
	[STYLE_YELLOW] = { "\033[33m", "<span style='color:yellow'>" },
	[STYLE_BLUE] = { "\033[94m", "<span style='color:blue'>" },
	[STYLE_MAGENTA] = { "\033[35m", "<span style='color:magenta'>" },
	[STYLE_CYAN] = { "\033[36m", "<span style='color:cyan'>" },
	[STYLE_GRAY] = { "\033[90m", "<span style='color:gray'>" },
	[STYLE_BOLD] = { "\033[1m", "<span style='font-weight:bold'>" },
};

struct error *output_open(const struct output_config *config, struct output **ret)
{
	struct sink *sink = NULL;
	struct error *err = sink_open(config->path, config->pager, &sink);
	if (err)
		return err;

	char *buffer = g_malloc(BUFFER_SIZE);
	struct output *out = g_new(struct output, 1);
	*out = (struct output){
		.cursor = buffer,
		.limit = buffer + BUFFER_SIZE,
		.markup = config->markup,
		.buffer = buffer,
		.sink = sink,
	};
	if (out->markup == MARKUP_HTML)
		output_text(out, "<html>\n<head></head>\n<body style='background-color:black;color:white;'>\n"
				 "<pre>\n");
	*ret = out;
	return NULL;
}

static void finish_writing_behind(struct output *out)
{
	if (out->behind && !out->error)
		out->error = write_behind_wait(out->behind);
}

void output_flush(struct output *out)
{
	finish_writing_behind(out);
	if (!out->error && out->cursor > out->buffer)
		out->error = sink_write(out->sink, out->buffer, out->cursor - out->buffer);
	out->cursor = out->buffer;
}

void output_make_room(struct output *out, size_t size)
{
	if (!out->behind && !sink_is_terminal(out->sink))
		out->behind = write_behind_create(out->sink);
	finish_writing_behind(out);
	if (out->behind && !out->error) {
		out->cursor = out->buffer =
			write_behind_swap(out->behind, out->buffer, out->cursor - out->buffer);
		out->limit = out->buffer + WRITE_BEHIND_SIZE;
	} else {
		output_flush(out);
	}
	if ((size_t)(out->limit - out->buffer) >= size)
		return;
	g_free(out->buffer);
	out->cursor = out->buffer = g_malloc(size);
	out->limit = out->buffer + size;
}

struct error *output_finish(struct output *out)
{
	if (out->markup == MARKUP_HTML)
		output_text(out, "</pre>\n</body>\n</html>\n");
	output_flush(out);
	return sink_finish(out->sink, out->error);
}

void output_destroy(struct output *out)
{
	if (!out)
		return;
	output_flush(out);
	write_behind_destroy(out->behind);
	sink_destroy(out->sink);
	g_free(out->buffer);
	g_free(out);
}

void output_printf(struct output *out, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	output_text(out, text);
}

void output_escaped(struct output *out, enum escape escape, const char *text)
{
	size_t size = strlen(text);
	output_commit(out, put_escaped(output_reserve(out, size * ESCAPE_GROWTH), escape, text, size));
}

void output_name(struct output *out, const char *text)
{
	output_escaped(out, markup_escape(out->markup), text);
}

const char *style_begin(enum markup markup, enum style style)
{
	if (markup == MARKUP_PLAIN)
		return "";
	return markup == MARKUP_HTML ? styles[style].html : styles[style].color;
}

const char *style_end(enum markup markup, enum style style)
{
	if (markup == MARKUP_PLAIN || style == STYLE_NONE)
		return "";
	return markup == MARKUP_HTML ? "</span>" : "\033[0m";
}

void output_styled(struct output *out, enum style style, const char *text)
{
	output_text(out, style_begin(out->markup, style));
	output_name(out, text);
	output_text(out, style_end(out->markup, style));
}

char *put_long_duration(char *to, enum markup markup, uint64_t ns)
{
	static const enum style unit_styles[] = { STYLE_NONE, STYLE_GREEN, STYLE_YELLOW, STYLE_RED,
						  STYLE_RED };
	struct duration_parts parts = duration_split(ns);
	if (markup == MARKUP_PLAIN && parts.whole < 1000)
		return put_bytes(put_duration_number(to, parts.whole, parts.fraction),
				 duration_unit_names[parts.unit], 2);
	to = put_uint_padded(to, parts.whole, 3);
	to = put_literal(put_triple(put_literal(to, "."), parts.fraction), " ");
	to = stpcpy(to, style_begin(markup, unit_styles[parts.unit]));
	to = stpcpy(to, duration_unit_names[parts.unit]);
	return stpcpy(to, style_end(markup, unit_styles[parts.unit]));
}

char *duration_text(uint64_t ns)
{
	struct duration_parts parts = duration_split(ns);
	const char *unit = duration_unit_names[parts.unit];
	return g_strdup_printf("%u.%03u %s", parts.whole, parts.fraction, unit + (*unit == ' '));
}

char *timestamp_text(uint64_t ns)
{
	char text[2 * PUT_MAX];
	return g_strndup(text, put_timestamp(text, ns, 0) - text);
}

#include "cmds/replay/labels.h"

#include "trace/callsite.h"
#include "trace/notice.h"

static enum style style_named(const char *color)
{
	static const char *const names[] = {
		[STYLE_RED] = "red",   [STYLE_GREEN] = "green",     [STYLE_YELLOW] = "yellow",
		[STYLE_BLUE] = "blue", [STYLE_MAGENTA] = "magenta", [STYLE_CYAN] = "cyan",
		[STYLE_GRAY] = "gray", [STYLE_BOLD] = "bold",
	};
	for (size_t style = STYLE_RED; color && style < G_N_ELEMENTS(names); style++) {
		if (g_str_equal(names[style], color))
			return style;
	}
	return STYLE_NONE;
}

static char *styled(const struct labels *labels, enum style style, const char *text)
{
	g_autofree char *escaped = escape_text(markup_escape(labels->markup), text);
	return g_strconcat(style_begin(labels->markup, style), escaped, style_end(labels->markup, style),
			   NULL);
}

char *labels_comment(const struct labels *labels, const char *text)
{
	if (!text || labels->options->replay.no_comment)
		return g_strdup("");
	g_autofree char *whole = g_strconcat(" /* ", text, " */", NULL);
	return styled(labels, STYLE_GRAY, whole);
}

static char *source_of(const struct labels *labels, uint32_t id)
{
	const struct trace_function *function = trace_function(labels->trace, id);
	if (!labels->options->common.srcline || !function->source_file)
		return NULL;
	return g_strdup_printf("%s:%u", function->source_file, function->source_line);
}

static struct piece keep_piece(struct labels *labels, GString *text)
{
	size_t size = text->len;
	g_string_set_size(text, size + PIECE_STRIDE);
	return (struct piece){ g_string_chunk_insert_len(labels->memory, text->str, text->len), size };
}

static void set_line(struct labels *labels, struct label *label, enum line_shape shape, const char *start,
		     const char *remark)
{
	g_autoptr(GString) text = g_string_new(start);
	g_autofree char *ending = labels_comment(labels, remark);
	struct piece line = keep_piece(labels, g_string_append_c(g_string_append(text, ending), '\n'));
	label->lines[shape] = line;
	label->comments[shape] = (struct piece){ line.bytes + strlen(start), line.size - strlen(start) };
}

static void describe_function(struct labels *labels, struct label *label, uint32_t function)
{
	const char *plain = trace_function_name(labels->trace, function);
	const char *library =
		labels->options->replay.libname ? trace_function_library(labels->trace, function) : NULL;
	g_autofree char *full = g_strconcat(plain, library ? "@" : NULL, library, NULL);
	g_autofree char *name =
		styled(labels, style_named(walk_function_color(labels->walk, function)), full);
	g_autofree char *source = source_of(labels, function);

	label->has_parentheses = g_str_has_suffix(plain, ")") && !g_str_has_suffix(plain, "operator()");
	g_autofree char *opening = g_strconcat(name, label->has_parentheses ? " {" : "() {", NULL);
	g_autofree char *whole = g_strconcat(name, label->has_parentheses ? ";" : "();", NULL);
	set_line(labels, label, LINE_OPENING, opening, source);
	set_line(labels, label, LINE_WHOLE, whole, source);
	set_line(labels, label, LINE_CLOSING, "}", full);
	label->name = (struct piece){ label->lines[LINE_WHOLE].bytes, strlen(name) };
}

// Time off the CPU is a call to the walk, but an event to the reader.
static void describe_off_cpu(struct labels *labels, struct label *label, uint32_t function)
{
	for (int shape = 0; shape < LINE_SHAPES; shape++) {
		g_autofree char *text = g_strdup_printf(
			"/* %s */", shape == LINE_WHOLE ? trace_function_name(labels->trace, function)
							: off_cpu_edge_name(function, shape == LINE_CLOSING));
		g_autofree char *line = styled(labels, STYLE_GREEN, text);
		set_line(labels, label, shape, line, NULL);
	}
}

const struct label *labels_make(struct labels *labels, uint32_t function)
{
	if (function >= labels->count) {
		uint32_t count = MAX(trace_function_count(labels->trace), 2 * labels->count);
		labels->by_function = g_renew(struct label *, labels->by_function, count);
		memset(labels->by_function + labels->count, 0, (count - labels->count) * sizeof(void *));
		labels->count = count;
	}
	if (!labels->memory)
		labels->memory = g_string_chunk_new(1 << 16);

	struct label *label = labels->by_function[function] = g_new0(struct label, 1);
	if (function_is_off_cpu(function))
		describe_off_cpu(labels, label, function);
	else
		describe_function(labels, label, function);
	return label;
}

char *labels_callsite_comment(const struct labels *labels, const struct trace_task *task,
			      const struct event *event)
{
	g_autofree char *source = source_of(labels, event->function);
	g_autofree char *site =
		trace_describe_callsite(labels->trace, task->session, event->time, event->details->callsite);
	g_autofree char *text = g_strconcat(source ? source : "", source ? " from " : "from ", site, NULL);
	return labels_comment(labels, text);
}

void labels_clear(struct labels *labels)
{
	for (uint32_t i = 0; i < labels->count; i++)
		g_free(labels->by_function[i]);
	g_clear_pointer(&labels->by_function, g_free);
	g_clear_pointer(&labels->memory, g_string_chunk_free);
	labels->count = 0;
}

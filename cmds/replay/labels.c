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

// The room for put_styled() of these texts, which end with NULL.
static size_t styled_size(const char *const *texts)
{
	size_t size = PUT_MAX;
	for (; *texts; texts++)
		size += strlen(*texts) * ESCAPE_GROWTH;
	return size;
}

static char *put_styled(char *to, const struct labels *labels, enum style style, const char *const *texts)
{
	to = stpcpy(to, style_begin(labels->markup, style));
	for (; *texts; texts++)
		to = put_escaped(to, markup_escape(labels->markup), *texts, strlen(*texts));
	return stpcpy(to, style_end(labels->markup, style));
}

char *labels_comment(const struct labels *labels, const char *text)
{
	if (!text || labels->options->replay.no_comment)
		return g_strdup("");
	const char *const texts[] = { " /* ", text, " */", NULL };
	char *comment = g_malloc(styled_size(texts));
	put_styled(comment, labels, STYLE_GRAY, texts);
	return comment;
}

static char *source_of(const struct labels *labels, uint32_t function)
{
	return labels->options->common.srcline ? trace_function_source(labels->trace, function) : NULL;
}

// Time off the CPU is a call to the walk, but an event to the reader.
static char *put_off_cpu(struct labels *labels, uint32_t function, enum label_kind kind)
{
	const char *name = kind == LINE_WHOLE ? trace_function_name(labels->trace, function)
					      : off_cpu_edge_name(function, kind == LINE_CLOSING);
	const char *const texts[] = { "/* ", name, " */", NULL };
	return put_styled(fragment_reserve(&labels->texts[kind], styled_size(texts)), labels, STYLE_GREEN,
			  texts);
}

static char *put_closing(struct labels *labels, const char *name)
{
	const char *const texts[] = { " /* ", name, " */", NULL };
	char *to = put_literal(fragment_reserve(&labels->texts[LINE_CLOSING], styled_size(texts)), "}");
	return labels->options->replay.no_comment ? to : put_styled(to, labels, STYLE_GRAY, texts);
}

static char *put_call(struct labels *labels, uint32_t function, enum label_kind kind, const char *name)
{
	const char *const texts[] = { name, NULL };
	g_autofree char *source = source_of(labels, function);
	g_autofree char *comment = source ? labels_comment(labels, source) : NULL;
	char *to =
		fragment_reserve(&labels->texts[kind], styled_size(texts) + (comment ? strlen(comment) : 0));
	to = put_styled(to, labels, style_named(walk_function_color(labels->walk, function)), texts);
	if (kind == LABEL_NAME)
		return to;
	const char *plain = trace_function_name(labels->trace, function);
	if (!g_str_has_suffix(plain, ")") || g_str_has_suffix(plain, "operator()"))
		to = put_literal(to, "()");
	to = stpcpy(to, kind == LINE_OPENING ? " {" : ";");
	return comment ? stpcpy(to, comment) : to;
}

const struct fragment *labels_make(struct labels *labels, uint32_t function, enum label_kind kind)
{
	const char *name = trace_function_name(labels->trace, function);
	const char *library =
		labels->options->replay.libname ? trace_function_library(labels->trace, function) : NULL;
	g_autofree char *with_library = library ? g_strconcat(name, "@", library, NULL) : NULL;
	name = library ? with_library : name;
	char *to = function_is_off_cpu(function) ? put_off_cpu(labels, function, kind)
		   : kind == LINE_CLOSING        ? put_closing(labels, name)
						 : put_call(labels, function, kind, name);
	return fragment_commit(&labels->texts[kind], function,
			       kind == LABEL_NAME ? to : put_literal(to, "\n"));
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
	for (int kind = 0; kind < LABEL_KINDS; kind++)
		fragments_clear(&labels->texts[kind]);
}

#include "cmds/timeline/annotations.h"

#include "trace/values.h"
#include "utils/append.h"

const char *const annotation_keys[ANNOTATION_COUNT] = { "srcline", "arguments", "retval" };

static bool append_source(const struct trace_function *function, GString *text)
{
	if (!function->source_file)
		return false;
	append_escaped(text, ESCAPE_TERMINAL, function->source_file, strlen(function->source_file));
	append_commit(text, put_uint(put_literal(append_reserve(text, 0), ":"), function->source_line));
	return true;
}

bool annotation_write(const struct options *options, const struct walk *walk, const struct event *event,
		      enum annotation kind, GString *text)
{
	append_restart(text);
	if (event->kind != (kind == ANNOTATION_RETVAL ? EVENT_LEAVE : EVENT_ENTER))
		return false;
	if (kind == ANNOTATION_SOURCE)
		return options->common.srcline &&
		       append_source(trace_function(walk_trace(walk), event->function), text);
	if (!event->details || options->replay.no_args)
		return false;
	if (kind == ANNOTATION_ARGUMENTS)
		append_text(text, "(");
	bool has_values = trace_append_values(walk_trace(walk), walk_task(walk), event, MARKUP_PLAIN,
					      ESCAPE_TERMINAL, text);
	if (!has_values)
		append_restart(text);
	else if (kind == ANNOTATION_ARGUMENTS)
		append_text(text, ")");
	return has_values;
}

char *annotation_text(const struct options *options, const struct walk *walk, struct event event,
		      enum annotation kind)
{
	GString *text = g_string_new(NULL);
	return g_string_free(text, !annotation_write(options, walk, &event, kind, text));
}

#include "cmds/export/annotations.h"

#include "trace/profile/fields.h"
#include "trace/values.h"

const char *const annotation_keys[ANNOTATION_COUNT] = { "srcline", "arguments", "retval" };

char *annotation_text(const struct export *export, const struct walk *walk, struct event event,
		      enum annotation kind)
{
	if (event.kind != (kind == ANNOTATION_RETVAL ? EVENT_LEAVE : EVENT_ENTER))
		return NULL;
	if (kind == ANNOTATION_SOURCE) {
		struct subject subject = { .trace = export->trace, .function = event.function };
		return export->options->common.srcline ? subject_source(&subject) : NULL;
	}
	if (!event.details || export->options->replay.no_args)
		return NULL;
	GString *text = g_string_new(kind == ANNOTATION_ARGUMENTS ? "(" : "");
	bool has_values = trace_append_values(export->trace, walk_task(walk), &event, MARKUP_PLAIN,
					      ESCAPE_TERMINAL, text);
	return g_string_free(g_string_append(text, kind == ANNOTATION_ARGUMENTS ? ")" : ""), !has_values);
}

// The text that goes with one end of a call: its source line and its values.
#pragma once

#include "cmds/options.h"
#include "trace/walk.h"

enum annotation {
	ANNOTATION_SOURCE,
	ANNOTATION_ARGUMENTS, // in parentheses
	ANNOTATION_RETVAL,
	ANNOTATION_COUNT
};

extern const char *const annotation_keys[ANNOTATION_COUNT];

// A quick test that spares most events the rest. `event` may be NULL.
static inline bool may_be_annotated(const struct options *options, const struct event *event)
{
	return event && G_UNLIKELY(event->details || options->common.srcline);
}

// Puts printable text in place of what `text` holds. False, and empty, if the ENTER or LEAVE has none of that
// kind.
bool annotation_write(const struct options *options, const struct walk *walk, const struct event *event,
		      enum annotation kind, GString *text);
// The same for g_free(), or NULL.
char *annotation_text(const struct options *options, const struct walk *walk, struct event event,
		      enum annotation kind);

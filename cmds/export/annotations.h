// The text that goes with one end of a call: its source line and its values.
#pragma once

#include "cmds/export/export.h"

enum annotation {
	ANNOTATION_SOURCE,
	ANNOTATION_ARGUMENTS, // in parentheses
	ANNOTATION_RETVAL,
	ANNOTATION_COUNT
};

extern const char *const annotation_keys[ANNOTATION_COUNT];

// A quick test that spares most events the rest. `event` may be NULL.
static inline bool may_be_annotated(const struct export *export, const struct event *event)
{
	return event && G_UNLIKELY(event->details || export->options->common.srcline);
}

// Printable text for g_free, or NULL if the ENTER or LEAVE has none of that kind.
char *annotation_text(const struct export *export, const struct walk *walk, struct event event,
		      enum annotation kind);

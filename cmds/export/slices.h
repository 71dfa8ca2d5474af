// The walk as a timeline wants it: on each task, slices that begin and end in pairs, in time order.
// The frames of a fiber end when it is set aside, and begin again when it resumes.
#pragma once

#include "cmds/export/export.h"

// `event` is NULL where a fiber switch, and not the call itself, begins or ends the slice.
typedef void slice_handler(void *context, uint32_t function, uint64_t time, const struct event *event);
typedef void instant_handler(void *context, const char *name, const char *text, uint64_t time);

struct slice_handlers {
	slice_handler *begin, *end;
	instant_handler *instant;
};

void slices_handle_rare(struct export *export, const struct walk *walk, struct event event,
			const struct slice_handlers *handlers, void *context);

// Inline, so that constant handlers become direct calls.
static inline __attribute__((always_inline)) void
slices_read(struct export *export, struct walk *walk, const struct slice_handlers *handlers, void *context)
{
	struct event event;
	while (!output_failed(export->out) && walk_next(walk, &event)) {
		if (event.kind == EVENT_ENTER)
			handlers->begin(context, event.function, event.time, &event);
		else if (G_LIKELY(event.kind == EVENT_LEAVE))
			handlers->end(context, event.function, event.time, &event);
		else
			slices_handle_rare(export, walk, event, handlers, context);
	}
}

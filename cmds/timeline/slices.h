// The walk as a timeline wants it: on each task, slices that begin and end in pairs, in time order.
// The frames of a fiber end when it is set aside, and begin again when it resumes.
#pragma once

#include "trace/walk.h"

// `event` is NULL where a fiber switch, and not the call itself, begins or ends the slice.
typedef void slice_handler(void *context, uint32_t function, uint64_t time, const struct event *event);
typedef void instant_handler(void *context, const char *name, const char *text, uint64_t time);

struct slice_handlers {
	slice_handler *begin, *end;
	instant_handler *instant;
};

// Any event but an entry or an exit. Returns how many calls it stands for that were only counted.
uint64_t slices_handle_rare(const struct walk *walk, struct event event,
			    const struct slice_handlers *handlers, void *context);

// Reads until the end, or until `*stop` is not 0. Returns the calls that were only counted, and so have no
// slice. Inline, so that constant handlers become direct calls.
static inline __attribute__((always_inline)) uint64_t
slices_read(struct walk *walk, const int *stop, const struct slice_handlers *handlers, void *context)
{
	uint64_t counted_calls = 0;
	struct event event;
	while (!*stop && walk_next(walk, &event)) {
		if (event.kind == EVENT_ENTER)
			handlers->begin(context, event.function, event.time, &event);
		else if (G_LIKELY(event.kind == EVENT_LEAVE))
			handlers->end(context, event.function, event.time, &event);
		else
			counted_calls += slices_handle_rare(walk, event, handlers, context);
	}
	return counted_calls;
}

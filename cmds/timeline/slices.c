#include "cmds/timeline/slices.h"

#include <inttypes.h>

#include "trace/notice.h"

static void handle_notice(struct trace *trace, const struct walk *walk, const struct event *event,
			  instant_handler *instant, void *context)
{
	const struct event_details *details = event->details;
	// A timeline shows these as the tracks themselves.
	if (details->notice >= NOTICE_TASK_NEW && details->notice <= NOTICE_TASK_NAME)
		return;
	struct notice notice = NOTICE_OF(event, walk_task(walk));
	g_autoptr(GString) text = g_string_new(NULL);
	notice_append_fields(trace, &notice, true, text);
	instant(context, notice_name(trace, notice.id), text->str, event->time);
}

uint64_t slices_handle_rare(const struct walk *walk, struct event event,
			    const struct slice_handlers *handlers, void *context)
{
	if (event.kind == EVENT_SUSPEND) {
		for (uint64_t i = 0; i < event.details->count; i++)
			handlers->end(context, (event.frame - i)->function, event.time, NULL);
	} else if (event.kind == EVENT_RESUME) {
		for (uint64_t i = event.details->count; i--;)
			handlers->begin(context, (event.frame - i)->function, event.time, NULL);
	} else if (event.kind == EVENT_NOTICE) {
		handle_notice(walk_trace(walk), walk, &event, handlers->instant, context);
	} else if (event.kind == EVENT_LOST) {
		g_autofree char *text = g_strdup_printf("calls=%" PRIu64, event.details->count);
		handlers->instant(context, "uftrace:lost", text, event.time);
	}
	return event.kind == EVENT_COUNT ? event.details->count : 0;
}

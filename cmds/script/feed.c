#include "cmds/script/feed.h"

#include "cmds/script/data.h"
#include "trace/notice.h"
#include "trace/values.h"
#include "utils/log.h"
#include "utils/suggest.h"

// What is worked out once for each function.
struct known_function {
	const struct trace_session *session; // that `address` is for; NULL until its first call
	const char *name;
	uint64_t address;
	bool is_wanted;
};

struct feed {
	struct script *script;
	struct trace *trace;
	struct walk *walk;
	bool hides_values;
	GPtrArray *patterns;
	bool *has_matched; // for each pattern
	GArray *functions;
	GArray *data;
	GString *text;
	GStringChunk *strings;
};

static void feed_clear(struct feed *feed)
{
	g_ptr_array_unref(feed->patterns);
	g_free(feed->has_matched);
	g_array_unref(feed->functions);
	g_array_unref(feed->data);
	g_string_free(feed->text, true);
	g_string_chunk_free(feed->strings);
}

static bool is_wanted(const struct feed *feed, const char *name)
{
	bool has_match = false;
	for (guint i = 0; i < feed->patterns->len; i++) {
		if (pattern_matches(feed->patterns->pdata[i], name))
			has_match = feed->has_matched[i] = true;
	}
	return has_match || !feed->patterns->len;
}

static void report_unmatched(const struct feed *feed)
{
	for (guint i = 0; i < feed->patterns->len; i++) {
		if (feed->has_matched[i])
			continue;
		const char *text = pattern_text(feed->patterns->pdata[i]);
		scoped(suggest) suggest = suggest_create(text);
		for (guint id = 0; id < feed->functions->len; id++) {
			const char *name = g_array_index(feed->functions, struct known_function, id).name;
			if (name)
				suggest_offer(suggest, name);
		}
		log_note("'%s' in " PATTERNS_VARIABLE " matches no call%s", text, suggest_text(suggest));
	}
}

static const struct known_function *know(struct feed *feed, uint32_t id, const struct trace_session *session)
{
	if (G_UNLIKELY(id >= feed->functions->len))
		g_array_set_size(feed->functions, id + 1);
	struct known_function *function = &g_array_index(feed->functions, struct known_function, id);
	if (G_LIKELY(function->session == session))
		return function;
	if (!function->name) {
		function->name = trace_function_name(feed->trace, id);
		function->is_wanted = is_wanted(feed, function->name);
	}
	function->session = session;
	function->address = trace_function_address(feed->trace, session, id);
	return function;
}

static const struct datum *values_of(struct feed *feed, const struct event *event)
{
	const struct value_list *list =
		event->details->data && !feed->hides_values
			? trace_value_list(feed->trace, event->function,
					   event->kind == EVENT_ENTER ? SIDE_ARGUMENTS : SIDE_RETVAL)
			: NULL;
	if (!list)
		return NULL;
	struct value_reader reader = { .list = list,
				       .bytes = event->details->data,
				       .size = event->details->size };
	return data_set_values(feed->data, reader, feed->strings);
}

static void feed_point(struct feed *feed, const char *name, const struct notice *notice, int depth)
{
	const struct script *script = feed->script;
	if (!script->interpreter->defines[CALLBACK_EVENT])
		return;
	const struct event_type *type = notice_type(feed->trace, notice->id);
	notice_append_fields(feed->trace, notice, false, g_string_truncate(feed->text, 0));
	data_add(g_array_set_size(feed->data, 0), (struct datum){ .kind = DATUM_MAP, .size = type ? 2 : 1 });
	data_add(feed->data, datum_text("args", feed->text->str, feed->text->len));
	if (type)
		data_add_fields(
			feed->data,
			(struct field_reader){ .type = type, .bytes = notice->data, .size = notice->size });
	script->language->notify(script->interpreter, CALLBACK_EVENT,
				 &(struct context){ .tid = walk_task(feed->walk)->tid,
						    .depth = depth,
						    .timestamp = notice->time,
						    .address = notice->id,
						    .name = name,
						    .further = (const struct datum *)feed->data->data });
}

// Time off the CPU is a call to the walk, and two events to a script.
static void feed_off_cpu(struct feed *feed, const struct event *event)
{
	bool is_end = event->kind == EVENT_LEAVE;
	uint32_t id = is_end && event->function != FUNCTION_WAIT
			      ? NOTICE_SCHED_IN
			      : trace_function_address(feed->trace, walk_task(feed->walk)->session,
						       event->function);
	feed_point(feed, off_cpu_edge_name(event->function, is_end),
		   &(struct notice){ .id = id, .time = event->time }, walk_depth(feed->walk, event));
}

static void feed_call(struct feed *feed, const struct event *event)
{
	const struct script *script = feed->script;
	enum callback callback = event->kind == EVENT_ENTER ? CALLBACK_ENTRY : CALLBACK_EXIT;
	if (G_UNLIKELY(event->flags & (callback == CALLBACK_ENTRY ? EVENT_INHERITED : EVENT_UNSEEN)))
		return;
	if (G_UNLIKELY(function_is_off_cpu(event->function))) {
		feed_off_cpu(feed, event);
		return;
	}
	if (!script->interpreter->defines[callback])
		return;
	const struct trace_task *task = walk_task(feed->walk);
	const struct known_function *function = know(feed, event->function, task->session);
	if (function->is_wanted)
		script->language->notify(
			script->interpreter, callback,
			&(struct context){ .tid = task->tid,
					   .depth = walk_depth(feed->walk, event),
					   .timestamp = event->time,
					   .duration = event->duration,
					   .address = function->address,
					   .name = function->name,
					   .name_id = event->function,
					   .further = event->details ? values_of(feed, event) : NULL });
}

static void feed_events(struct feed *feed)
{
	const struct script *script = feed->script;
	for (struct event event; !script_has_stopped(script) && walk_next(feed->walk, &event);) {
		if (G_LIKELY(event.kind == EVENT_ENTER || event.kind == EVENT_LEAVE))
			feed_call(feed, &event);
		else if (event.kind == EVENT_NOTICE)
			feed_point(feed, notice_name(feed->trace, event.details->notice),
				   &NOTICE_OF(&event, walk_task(feed->walk)),
				   walk_depth(feed->walk, &event) + 1);
		else if (event.kind == EVENT_IDLE)
			script->language->flush(script->interpreter);
	}
	if (!script_has_stopped(script))
		script->language->flush(script->interpreter);
}

struct error *script_feed(struct script *script, struct trace *trace, const struct options *options,
			  const struct filter_options *filter, unsigned flags)
{
	scoped(walk) walk = NULL;
	struct error *err = walk_create(trace, filter, flags, &walk);
	if (err)
		return err;
	__attribute__((cleanup(feed_clear))) struct feed feed = {
		.script = script,
		.trace = trace,
		.walk = walk,
		.hides_values = options->replay.no_args,
		.patterns = g_ptr_array_new_with_free_func((GDestroyNotify)pattern_destroy),
		.has_matched = g_new0(bool, script->interpreter->patterns->len),
		.functions = g_array_new(false, true, sizeof(struct known_function)),
		.data = g_array_new(false, false, sizeof(struct datum)),
		.text = g_string_new(NULL),
		.strings = g_string_chunk_new(1 << 10),
	};
	const GPtrArray *texts = script->interpreter->patterns;
	for (guint i = 0; i < texts->len; i++)
		g_ptr_array_add(feed.patterns, pattern_create(texts->pdata[i], options->filter.syntax));
	feed_events(&feed);
	if (feed.functions->len && !script_has_stopped(script))
		report_unmatched(&feed);
	return NULL;
}

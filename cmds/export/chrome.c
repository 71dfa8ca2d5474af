// The Trace Event JSON of chrome://tracing, Perfetto and speedscope.

#include "cmds/export/export.h"
#include "cmds/fragments.h"
#include "cmds/timeline/annotations.h"
#include "cmds/timeline/slices.h"

struct chrome {
	struct export *export;
	struct output *out;
	struct walk *walk;
	// speedscope needs a tid in the main thread too, and takes calls with other values for other
	// functions.
	bool is_for_speedscope;
	struct fragments names; // by function
	struct fragments ids;   // by task
	const char *separator;  // before the next of the opening lines
	// Most events share all but six digits of their time with the one before.
	uint64_t millisecond;
	char millisecond_text[2 * PUT_MAX];
	size_t millisecond_size;
};

static void print_name_line(struct chrome *chrome, const char *what, uint32_t pid,
			    const struct trace_task *task)
{
	struct output *out = chrome->out;
	output_printf(out, "%s{\"ts\":0,\"ph\":\"M\",\"pid\":%u,", chrome->separator, pid);
	if (pid != task->tid || chrome->is_for_speedscope)
		output_printf(out, "\"tid\":%u,", task->tid);
	output_printf(out, "\"name\":\"%s_name\",\"args\":{\"name\":\"[%u] ", what, task->tid);
	output_escaped(out, ESCAPE_JSON, task->name);
	output_text(out, "\"}}");
	chrome->separator = ",\n";
}

static void print_task_names(struct chrome *chrome)
{
	const struct trace *trace = chrome->export->trace;
	for (uint32_t id = 0; id < trace_task_count(trace); id++) {
		const struct trace_task *task = trace_task(trace, id);
		if (task->ends_in_exec)
			continue;
		if (task->tid == task->pid)
			print_name_line(chrome, "process", task->pid, task);
		print_name_line(chrome, "thread", task->pid, task);
	}
}

static inline char *put_microseconds(struct chrome *chrome, char *to, uint64_t time)
{
	if (G_UNLIKELY(time < NS_PER_MS))
		return put_triple(put_literal(put_uint(to, time / 1000), "."), time % 1000);
	if (G_UNLIKELY(time - chrome->millisecond >= NS_PER_MS)) {
		chrome->millisecond = time - time % NS_PER_MS;
		chrome->millisecond_size =
			put_uint(chrome->millisecond_text, time / NS_PER_MS) - chrome->millisecond_text;
	}
	uint32_t rest = time - chrome->millisecond;
	memcpy(to, chrome->millisecond_text, 16);
	to = put_triple(to + chrome->millisecond_size, rest / 1000);
	return put_triple(put_literal(to, "."), rest % 1000);
}

static const struct fragment *describe_task(struct chrome *chrome, const struct trace_task *task)
{
	if (task->tid == task->pid && !chrome->is_for_speedscope)
		return fragment_set(&chrome->ids, task->id, "\",\"pid\":%u,\"name\":\"", task->pid);
	return fragment_set(&chrome->ids, task->id, "\",\"pid\":%u,\"tid\":%u,\"name\":\"", task->pid,
			    task->tid);
}

// Up to the opening quote of the name, with room for `more` bytes after it.
static inline __attribute__((always_inline)) char *put_event_start(struct chrome *chrome, char phase,
								   uint64_t time, size_t more)
{
	const struct trace_task *task = walk_task(chrome->walk);
	const struct fragment *ids = fragment_find(&chrome->ids, task->id);
	char *to = output_reserve(chrome->out, 2 * PUT_MAX + more);
	to = put_literal(put_microseconds(chrome, put_literal(to, ",\n{\"ts\":"), time), ",\"ph\":\"");
	*to++ = phase;
	return put_fragment(to, ids ? ids : describe_task(chrome, task));
}

static const struct fragment *describe_function(struct chrome *chrome, uint32_t function)
{
	// Chrome's format has one name for time off the CPU.
	uint32_t named = function == FUNCTION_PREEMPTED ? FUNCTION_SCHEDULE : function;
	return fragment_set_escaped(&chrome->names, function, ESCAPE_JSON,
				    trace_function_name(chrome->export->trace, named));
}

static void print_annotations(struct chrome *chrome, struct event event)
{
	GString *text = chrome->export->scratch;
	bool any = false;
	for (enum annotation kind = 0; kind < ANNOTATION_COUNT; kind++) {
		if (!annotation_write(chrome->export->options, chrome->walk, &event, kind, text))
			continue;
		char *to = output_reserve(chrome->out, text->len * ESCAPE_GROWTH);
		to = any ? put_literal(to, "\",\"") : put_literal(to, ",\"args\":{\"");
		to = put_literal(stpcpy(to, annotation_keys[kind]), "\":\"");
		output_commit(chrome->out, put_escaped(to, ESCAPE_JSON, text->str, text->len));
		any = true;
	}
	if (any)
		output_text(chrome->out, "\"}");
}

static inline __attribute__((always_inline)) void
print_edge(struct chrome *chrome, char phase, uint32_t function, uint64_t time, const struct event *event)
{
	const struct fragment *name = fragment_find(&chrome->names, function);
	if (!name)
		name = describe_function(chrome, function);
	char *to = put_fragment(put_event_start(chrome, phase, time, name->size), name);
	output_commit(chrome->out, put_literal(to, "\""));
	if (may_be_annotated(chrome->export->options, event) && !chrome->is_for_speedscope)
		print_annotations(chrome, *event);
	output_char(chrome->out, '}');
}

static inline void begin_slice(void *chrome, uint32_t function, uint64_t time, const struct event *event)
{
	print_edge(chrome, 'B', function, time, event);
}

static inline void end_slice(void *chrome, uint32_t function, uint64_t time, const struct event *event)
{
	print_edge(chrome, 'E', function, time, event);
}

static void print_instant(void *context, const char *name, const char *text, uint64_t time)
{
	struct chrome *chrome = context;
	output_commit(chrome->out, put_event_start(chrome, 'i', time, 0));
	output_escaped(chrome->out, ESCAPE_JSON, name);
	output_text(chrome->out, "\",\"s\":\"t\",\"args\":{\"data\":\"");
	output_escaped(chrome->out, ESCAPE_JSON, text);
	output_text(chrome->out, "\"}}");
}

static void print_metadata(const struct export *export, const char *before, enum info_key key)
{
	output_text(export->out, before);
	output_escaped(export->out, ESCAPE_JSON, export_info(export, key));
}

struct error *export_chrome(struct export *export, struct walk *walk)
{
	static const struct slice_handlers handlers = { begin_slice, end_slice, print_instant };
	struct chrome chrome = { .export = export, .out = export->out, .walk = walk, .separator = "\n" };
	chrome.is_for_speedscope = export->options->export.format == EXPORT_SPEEDSCOPE;
	output_text(export->out, "{\"traceEvents\":[");
	print_task_names(&chrome);
	export->counted_calls = slices_read(walk, &export->out->error, &handlers, &chrome);
	output_text(export->out, "\n], \"displayTimeUnit\": \"ns\", \"metadata\": {\n");
	print_metadata(export, "\"version\":\"uftrace ", INFO_VERSION);
	print_metadata(export, "\",\n\"recorded_time\":\"", INFO_DATE);
	print_metadata(export, "\",\n\"command_line\":\"", INFO_COMMAND_LINE);
	output_text(export->out, "\"\n} }\n");
	fragments_clear(&chrome.names);
	fragments_clear(&chrome.ids);
	return NULL;
}

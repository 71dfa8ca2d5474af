#include "cmds/replay/printer.h"

#include <inttypes.h>

#include "cmds/replay/columns.h"
#include "cmds/replay/labels.h"
#include "trace/notice.h"
#include "trace/values.h"
#include "utils/append.h"

#define WRAP_DEPTH 1024  // indentation starts over here, or text would grow with the square of the depth
#define TID_TEXT_SIZE 16 // " [4294967295] | "

struct thread_view {
	char tid_text[TID_TEXT_SIZE + 1];
	uint32_t tid_size; // 0 until it first appears
	uint32_t indent;   // levels, for --column-view
};

struct held_entry {
	const struct trace_task *task; // NULL if there is none
	uint64_t time;
	uint32_t function;
	uint32_t depth;
	bool has_details; // the two below apply
	GString *arguments;
	char *comment; // in place of the label's, or NULL
};

struct replay_printer {
	const struct replay_options *options;
	bool shows_source, shows_events;
	struct trace *trace;
	struct output *out;
	struct columns columns;
	struct labels labels;
	struct held_entry held;
	GString *scratch;

	GArray *threads; // struct thread_view, by thread
	uint32_t threads_seen;
	const struct trace_task *task; // of the latest row
	struct thread_view thread;
};

static void switch_task(struct replay_printer *printer, const struct trace_task *task)
{
	if (printer->options->task_newline && printer->task && printer->task->thread != task->thread) {
		columns_print_blank(&printer->columns, printer->out);
		output_char(printer->out, '\n');
	}
	if (task->thread >= printer->threads->len)
		g_array_set_size(printer->threads, task->thread + 1);
	struct thread_view *thread = &g_array_index(printer->threads, struct thread_view, task->thread);
	if (!thread->tid_size) {
		thread->tid_size =
			g_snprintf(thread->tid_text, sizeof(thread->tid_text), " [%7u] | ", task->tid);
		if (printer->options->column_view)
			thread->indent = (uint64_t)printer->threads_seen++ * printer->options->column_offset %
					 WRAP_DEPTH;
	}
	printer->task = task;
	printer->thread = *thread;
}

// Prints the columns and the indentation, and returns room for `size` more bytes.
static inline __attribute__((always_inline)) char *begin_row(struct replay_printer *printer, struct row row,
							     size_t size)
{
	if (G_UNLIKELY(row.task != printer->task))
		switch_task(printer, row.task);
	struct output *out = printer->out;
	size_t indent = 2 * ((size_t)row.depth % WRAP_DEPTH + printer->thread.indent);
	char *to;
	if (G_LIKELY(printer->columns.are_default)) {
		to = output_reserve(out, 2 * PUT_MAX + TID_TEXT_SIZE + indent + size);
		to = put_duration(put_literal(to, " "), out->markup, row.duration);
		memcpy(to, printer->thread.tid_text, TID_TEXT_SIZE);
		to += printer->thread.tid_size;
	} else {
		struct row copy = row;
		columns_print(&printer->columns, out, &copy);
		to = output_reserve(out, PUT_MAX + indent + size);
	}
	if (G_UNLIKELY(row.depth >= WRAP_DEPTH))
		to = put_literal(put_uint(put_literal(to, "[+"), row.depth - row.depth % WRAP_DEPTH), "] ");
	memset(to, ' ', PUT_MAX);
	if (G_UNLIKELY(indent > PUT_MAX))
		memset(to, ' ', indent);
	return to + indent;
}

static inline __attribute__((always_inline)) void print_plain_line(struct replay_printer *printer,
								   struct row row, enum label_kind shape)
{
	row.is_event = shape == LINE_OPENING && function_is_off_cpu(row.function);
	struct fragment line = labels_get(&printer->labels, row.function, shape);
	output_commit(printer->out, put_fragment(begin_row(printer, row, line.size), &line));
}

static inline struct row held_row(const struct held_entry *held, uint64_t duration)
{
	return (struct row){ .task = held->task,
			     .time = held->time,
			     .duration = duration,
			     .function = held->function,
			     .depth = held->depth };
}

// `retval` may be NULL.
static inline __attribute__((always_inline)) void print_detailed_line(struct replay_printer *printer,
								      struct row row, enum label_kind shape,
								      const GString *retval)
{
	const struct held_entry *held = &printer->held;
	bool has_details = shape != LINE_CLOSING && held->has_details;
	size_t arguments_size = has_details ? held->arguments->len : 0;
	struct line_parts parts = labels_get_parts(&printer->labels, row.function, shape);
	char *to =
		begin_row(printer, row,
			  parts.name.size + arguments_size + (retval ? retval->len : 0) + parts.comment.size);
	to = put_fragment(to, &parts.name);
	if (arguments_size || parts.lacks_parentheses)
		to = put_literal(put_bytes(put_literal(to, "("), held->arguments->str, arguments_size), ")");
	if (retval)
		to = put_bytes(put_literal(to, " = "), retval->str, retval->len);
	if (shape == LINE_OPENING)
		to = put_literal(to, " {");
	else if (retval || shape == LINE_WHOLE)
		to = put_literal(to, ";");

	if (G_LIKELY(!has_details || !held->comment)) {
		output_commit(printer->out, put_fragment(to, &parts.comment));
		return;
	}
	output_commit(printer->out, to);
	output_text(printer->out, held->comment);
	output_char(printer->out, '\n');
}

static void print_detailed_entry(struct replay_printer *printer)
{
	print_detailed_line(printer, held_row(&printer->held, 0), LINE_OPENING, NULL);
}

static inline __attribute__((always_inline)) void release_entry(struct replay_printer *printer)
{
	struct held_entry *held = &printer->held;
	if (!held->task)
		return;
	if (G_UNLIKELY(held->has_details))
		print_detailed_entry(printer);
	else
		print_plain_line(printer, held_row(held, 0), LINE_OPENING);
	held->task = NULL;
}

void replay_print_held_entry(struct replay_printer *printer)
{
	release_entry(printer);
}

static inline bool format_values(struct replay_printer *printer, const struct trace_task *task,
				 const struct event *event, GString *text)
{
	enum markup markup = printer->out->markup;
	append_restart(text);
	return !printer->options->no_args && !function_is_off_cpu(event->function) &&
	       trace_append_values(printer->trace, task, event, markup, markup_escape(markup), text);
}

static void print_backtrace(struct replay_printer *printer, const struct trace_task *task,
			    const struct event *event)
{
	if (task != printer->task)
		switch_task(printer, task);
	for (uint32_t i = 0; i < event->details->backtrace_count; i++) {
		struct row row = { .task = task,
				   .time = event->time,
				   .function = event->details->backtrace[i],
				   .is_backtrace = true };
		columns_print(&printer->columns, printer->out, &row);
		g_string_printf(printer->scratch, "/* [%2u] %s */", i,
				trace_function_name(printer->trace, row.function));
		output_styled(printer->out, STYLE_GRAY, printer->scratch->str);
		output_char(printer->out, '\n');
	}
}

static inline void hold_details(struct replay_printer *printer, const struct trace_task *task,
				struct event event)
{
	struct held_entry *held = &printer->held;
	if (event.details->backtrace_count)
		print_backtrace(printer, task, &event);
	format_values(printer, task, &event, held->arguments);
	g_clear_pointer(&held->comment, g_free);
	if (event.details->callsite && !printer->options->no_callsite)
		held->comment = labels_callsite_comment(&printer->labels, task, &event);
	held->has_details = !function_is_off_cpu(event.function);
}

static inline void hold_entry(struct held_entry *held, const struct trace_task *task,
			      const struct event *event, int depth)
{
	held->task = task;
	held->time = event->time;
	held->function = event->function;
	held->depth = depth;
	held->has_details = false;
}

// A forked child's are its parent's, whose lines are already there unless a snapshot has lost them.
static void print_inherited_entry(struct replay_printer *printer, const struct trace_task *task,
				  struct event event, int depth)
{
	bool has_parent_lines =
		task->flags & TASK_FORKED && !trace_info(printer->trace)->values[INFO_SNAPSHOT];
	if (!trace_is_excerpt(printer->trace) || has_parent_lines || !(event.flags & EVENT_UNCOUNTED))
		return;
	struct held_entry *held = &printer->held;
	hold_entry(held, task, &event, depth);
	held->has_details = true;
	g_string_truncate(held->arguments, 0);
	g_free(held->comment);
	held->comment = labels_comment(&printer->labels, "already running");
}

static inline __attribute__((always_inline)) void print_entry(struct replay_printer *printer,
							      const struct trace_task *task,
							      const struct event *event, int depth)
{
	release_entry(printer);
	if (G_UNLIKELY(event->flags & EVENT_INHERITED)) {
		print_inherited_entry(printer, task, *event, depth);
		return;
	}
	hold_entry(&printer->held, task, event, depth);
	if (G_UNLIKELY(event->details))
		hold_details(printer, task, *event);
}

static inline __attribute__((always_inline)) void
print_detailed_exit(struct replay_printer *printer, struct row row, enum label_kind shape, struct event event)
{
	bool has_retval = format_values(printer, row.task, &event, printer->scratch);
	if (function_is_off_cpu(row.function))
		print_plain_line(printer, row, shape);
	else
		print_detailed_line(printer, row, shape, has_retval ? printer->scratch : NULL);
}

static inline __attribute__((always_inline)) void print_exit(struct replay_printer *printer,
							     const struct trace_task *task,
							     const struct event *event, int depth)
{
	struct held_entry *held = &printer->held;
	if (G_UNLIKELY(event->flags & EVENT_UNSEEN)) {
		if (held->task == task)
			replay_print_held_entry(printer);
		return;
	}
	bool is_whole = held->task == task && !printer->options->no_merge;
	if (!is_whole)
		release_entry(printer);
	struct row row = { .task = task,
			   .time = is_whole ? held->time : event->time,
			   .duration = event->duration,
			   .function = event->function,
			   .depth = depth };
	enum label_kind shape = is_whole ? LINE_WHOLE : LINE_CLOSING;
	if (G_UNLIKELY(event->details || (is_whole && held->has_details)))
		print_detailed_exit(printer, row, shape, *event);
	else
		print_plain_line(printer, row, shape);
	held->task = NULL;
}

// Returns STYLE_NONE if the event has no row.
static enum style describe_point(struct replay_printer *printer, const struct trace_task *task,
				 const struct event *event, GString *text)
{
	switch (event->kind) {
	case EVENT_NOTICE:
		notice_describe(printer->trace, &NOTICE_OF(event, task), text);
		return event->details->notice == NOTICE_INVERTED_TIME ? STYLE_RED : STYLE_GREEN;
	case EVENT_LOST:
		g_string_append_printf(text, "LOST %" PRIu64 " records!!", event->details->count);
		return STYLE_RED;
	case EVENT_COUNT:
		g_string_append_printf(text, "%s: %" PRIu64 " calls counted, not timed",
				       trace_function_name(printer->trace, event->function),
				       event->details->count);
		return STYLE_GRAY;
	default:
		g_string_append_printf(text, "fiber:%s (in %s)",
				       event->kind == EVENT_SUSPEND ? "suspend" : "resume",
				       trace_function_name(printer->trace, event->frame->function));
		return printer->shows_events && !(event->flags & EVENT_UNSEEN) ? STYLE_GREEN : STYLE_NONE;
	}
}

static void print_point(struct replay_printer *printer, const struct trace_task *task, struct event event,
			int depth)
{
	release_entry(printer);
	if (event.kind == EVENT_IDLE) {
		output_flush(printer->out);
		return;
	}
	GString *text = g_string_assign(printer->scratch, "/* ");
	enum style style = describe_point(printer, task, &event, text);
	if (style == STYLE_NONE)
		return;
	struct row row = { .task = task, .time = event.time, .depth = depth + 1, .is_event = true };
	output_commit(printer->out, begin_row(printer, row, 0));
	output_styled(printer->out, style, g_string_append(text, " */")->str);
	output_char(printer->out, '\n');
}

// Events are handed on by value, so that the caller's can stay in registers.
static inline __attribute__((always_inline)) void print_event(struct replay_printer *printer,
							      const struct trace_task *task,
							      const struct event *event, int depth)
{
	if (event->kind == EVENT_ENTER)
		print_entry(printer, task, event, depth);
	else if (G_LIKELY(event->kind == EVENT_LEAVE))
		print_exit(printer, task, event, depth);
	else
		print_point(printer, task, *event, depth);
}

void replay_print_event(struct replay_printer *printer, const struct trace_task *task,
			const struct event *event, int depth)
{
	print_event(printer, task, event, depth);
}

void replay_print_walk(struct replay_printer *printer, struct walk *walk)
{
	for (struct event event; !output_failed(printer->out) && walk_next(walk, &event);)
		print_event(printer, walk_task(walk), &event, walk_depth(walk, &event));
	replay_print_held_entry(printer);
}

void replay_print_heading(const struct replay_printer *printer)
{
	columns_print_heading(&printer->columns, printer->out, printer->shows_source);
}

struct error *replay_printer_create(const struct options *options, struct trace *trace, struct walk *walk,
				    struct output *out, struct replay_printer **ret)
{
	scoped(replay_printer) printer = g_new(struct replay_printer, 1);
	*printer = (struct replay_printer){
		.options = &options->replay,
		.shows_source = options->common.srcline,
		.shows_events = !options->filter.no_event,
		.trace = trace,
		.out = out,
		.labels = { .options = options, .trace = trace, .walk = walk, .markup = out->markup },
		.held.arguments = g_string_new(NULL),
		.scratch = g_string_new(NULL),
		.threads = g_array_new(false, true, sizeof(struct thread_view)),
	};
	struct error *err = columns_init(&printer->columns, options, trace, out->markup);
	if (!err)
		*ret = g_steal_pointer(&printer);
	return err;
}

void replay_printer_destroy(struct replay_printer *printer)
{
	if (!printer)
		return;
	columns_clear(&printer->columns);
	labels_clear(&printer->labels);
	g_string_free(printer->held.arguments, true);
	g_free(printer->held.comment);
	g_string_free(printer->scratch, true);
	g_array_unref(printer->threads);
	g_free(printer);
}

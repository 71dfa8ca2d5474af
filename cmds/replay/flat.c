#include "cmds/replay/flat.h"

#include "cmds/fragments.h"
#include "trace/notice.h"

struct flat_printer {
	struct trace *trace;
	struct output *out;
	uint64_t lines;
	struct fragments names;
};

static char *begin_line(struct flat_printer *printer, const char mark[3], uint32_t tid, size_t size)
{
	char *to = put_literal(output_reserve(printer->out, 3 * PUT_MAX + size), "[");
	to = put_literal(put_uint(to, printer->lines++), "] ");
	return put_uint(put_literal(put_bytes(to, mark, 3), " "), tid);
}

static void print_point(struct flat_printer *printer, uint32_t tid, const char *name, uint64_t time)
{
	output_commit(printer->out, put_literal(begin_line(printer, "!!!", tid, 0), ": "));
	output_name(printer->out, name);
	char *to = put_literal(output_reserve(printer->out, 0), " time (");
	output_commit(printer->out, put_literal(put_uint(to, time), ")\n"));
}

static void print_notice(struct flat_printer *printer, const struct trace_task *task,
			 const struct event *event)
{
	g_autoptr(GString) text = g_string_new(NULL);
	notice_describe(printer->trace, &NOTICE_OF(event, task), text);
	print_point(printer, task->tid, text->str, event->time);
}

static void print_call(struct flat_printer *printer, uint32_t tid, const struct event *event, int depth)
{
	bool is_exit = event->kind == EVENT_LEAVE;
	if (event->flags & (is_exit ? EVENT_UNSEEN : EVENT_INHERITED))
		return;
	if (function_is_off_cpu(event->function)) {
		print_point(printer, tid, off_cpu_edge_name(event->function, is_exit), event->time);
		return;
	}
	const struct fragment *name = fragment_name(&printer->names, printer->trace, event->function,
						    markup_escape(printer->out->markup));
	char *to = put_literal(begin_line(printer, is_exit ? "<==" : "==>", tid, name->size), "/");
	to = put_fragment(put_literal(put_uint(to, depth), ": ip ("), name);
	to = put_uint(put_literal(to, "), time ("), event->time);
	if (is_exit)
		to = put_uint(put_literal(to, ":"), event->duration);
	output_commit(printer->out, put_literal(to, ")\n"));
}

static void print_lost(struct flat_printer *printer, uint32_t tid, uint64_t count)
{
	char *to = put_literal(begin_line(printer, "XXX", tid, 0), ": lost ");
	output_commit(printer->out, put_literal(put_uint(to, count), " records\n"));
}

void flat_print_walk(struct trace *trace, struct walk *walk, struct output *out)
{
	struct flat_printer printer = { .trace = trace, .out = out };
	output_char(out, '\n');
	for (struct event event; !output_failed(out) && walk_next(walk, &event);) {
		if (event.kind == EVENT_ENTER || event.kind == EVENT_LEAVE)
			print_call(&printer, walk_task(walk)->tid, &event, walk_depth(walk, &event));
		else if (event.kind == EVENT_NOTICE)
			print_notice(&printer, walk_task(walk), &event);
		else if (event.kind == EVENT_LOST)
			print_lost(&printer, walk_task(walk)->tid, event.details->count);
		else if (event.kind == EVENT_IDLE)
			output_flush(out);
	}
	fragments_clear(&printer.names);
}

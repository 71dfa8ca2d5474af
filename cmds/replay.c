#include "cmds/replay/flat.h"
#include "cmds/replay/printer.h"
#include "cmds/replay/slowest.h"

static int compare_tids(const void *left, const void *right)
{
	const struct unfinished_call *a = left, *b = right;
	return (a->task->tid > b->task->tid) - (a->task->tid < b->task->tid);
}

static void print_open_calls(struct trace *trace, const struct walk *walk, struct output *out)
{
	if (!walk_open_calls(walk)->len)
		return;
	g_autoptr(GArray) sorted = g_array_copy((GArray *)walk_open_calls(walk));
	g_array_sort(sorted, compare_tids); // stable
	output_text(out, "\nuftrace stopped tracing with remaining functions\n"
			 "================================================\n");
	const struct unfinished_call *calls = (const struct unfinished_call *)sorted->data;
	for (uint32_t i = 0; i < sorted->len; i++) {
		if (!i || calls[i].task != calls[i - 1].task || calls[i].depth >= calls[i - 1].depth)
			output_printf(out, "%stask: %u\n", i ? "\n" : "", calls[i].task->tid);
		output_printf(out, "[%u] ", calls[i].depth);
		output_name(out, trace_function_name(trace, calls[i].function));
		output_char(out, '\n');
	}
	output_char(out, '\n');
}

static struct error *replay_all(const struct options *options, struct trace *trace, struct output *out)
{
	scoped(walk) walk = NULL;
	scoped(replay_printer) printer = NULL;
	unsigned flags = (options->replay.follow ? WALK_FOLLOW : WALK_PROGRESS) |
			 (options->replay.no_args || options->replay.flat ? WALK_NO_VALUES : 0);
	struct error *err = walk_create(trace, &options->filter, flags, &walk);
	if (err || (err = replay_printer_create(options, trace, walk, out, &printer)))
		return err;
	if (options->replay.flat) {
		flat_print_walk(trace, walk, out);
	} else {
		replay_print_heading(printer);
		replay_print_walk(printer, walk);
	}
	print_open_calls(trace, walk, out);
	return NULL;
}

struct error *command_replay(struct options *options)
{
	scoped(trace) trace = NULL;
	scoped(output) out = NULL;
	options->common.no_pager |= options->replay.follow;
	struct error *err = trace_open(options->common.data, &options->trace, &trace);
	if (err || (err = options_open_output(options, &out)))
		return err;
	err = options->replay.slowest ? replay_slowest(options, trace, out) : replay_all(options, trace, out);
	return err ? err : output_finish(out);
}

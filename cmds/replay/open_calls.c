#include "cmds/replay/open_calls.h"

struct open_call {
	const struct trace_task *task;
	uint32_t depth;
	uint32_t function;
};

void open_calls_add(struct open_calls *open, const struct trace_task *task, uint32_t depth, uint32_t function)
{
	if (!open->calls)
		open->calls = g_array_new(false, false, sizeof(struct open_call));
	struct open_call call = { task, depth, function };
	g_array_append_val(open->calls, call);
}

static int compare_tids(const void *left, const void *right)
{
	const struct open_call *a = left, *b = right;
	return (a->task->tid > b->task->tid) - (a->task->tid < b->task->tid);
}

void open_calls_print(struct open_calls *open, struct trace *trace, struct output *out)
{
	if (!open->calls)
		return;
	g_array_sort(open->calls, compare_tids); // stable
	output_text(out, "\nuftrace stopped tracing with remaining functions\n"
			 "================================================\n");
	const struct open_call *calls = (const struct open_call *)open->calls->data;
	for (uint32_t i = 0; i < open->calls->len; i++) {
		if (!i || calls[i].task != calls[i - 1].task || calls[i].depth >= calls[i - 1].depth)
			output_printf(out, "%stask: %u\n", i ? "\n" : "", calls[i].task->tid);
		output_printf(out, "[%u] ", calls[i].depth);
		output_name(out, trace_function_name(trace, calls[i].function));
		output_char(out, '\n');
	}
	output_char(out, '\n');
}

void open_calls_clear(struct open_calls *open)
{
	g_clear_pointer(&open->calls, g_array_unref);
}

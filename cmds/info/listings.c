#include "cmds/info/listings.h"

#include <inttypes.h>

#define NAME_WIDTH 16

static int compare_tids(const void *left, const void *right)
{
	const struct listed_thread *a = left, *b = right;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

GArray *info_list_threads(const struct trace *trace)
{
	GArray *threads = g_array_new(false, true, sizeof(struct listed_thread));
	g_autofree uint32_t *places = g_new0(uint32_t, trace_task_count(trace));
	for (uint32_t id = 0; id < trace_task_count(trace); id++) {
		const struct trace_task *task = trace_task(trace, id);
		if (task->thread == id) {
			struct listed_thread first = { task->tid, task->tid == task->pid,
						       .time = task->time };
			places[id] = threads->len;
			g_array_append_val(threads, first);
		}
		struct listed_thread *thread =
			&g_array_index(threads, struct listed_thread, places[task->thread]);
		thread->begins_session |= (task->flags & TASK_BEGINS_SESSION) != 0;
		thread->data_size += task->data_size;
		thread->name = task->name;
	}
	g_array_sort(threads, compare_tids);
	return threads;
}

void info_print_threads(struct output *out, const struct trace *trace)
{
	g_autoptr(GArray) threads = info_list_threads(trace);
	output_text(out, "#         TIMESTAMP       FLAGS     TID     TASK              DATA SIZE\n");
	for (uint32_t i = 0; i < threads->len; i++) {
		const struct listed_thread *thread = &g_array_index(threads, struct listed_thread, i);
		output_commit(out, put_timestamp(output_reserve(out, 0), thread->time, 14));
		output_printf(out, "  %c%c     [%7u]  ", thread->is_process ? 'F' : ' ',
			      thread->begins_session ? 'S' : ' ', thread->tid);
		output_name(out, thread->name);
		output_spaces(out, NAME_WIDTH - strnlen(thread->name, NAME_WIDTH));
		output_printf(out, "  %5" PRIu64 ".%03" PRIu64 " MB\n", thread->data_size >> 20,
			      (thread->data_size & 0xfffff) * 1000 >> 20);
	}
}

static void print_symbol_rows(struct output *out, struct trace *trace, const struct trace_module *module,
			      bool library_calls)
{
	for (uint32_t i = 0; module && i < module->function_count; i++) {
		const struct trace_function *function = trace_function(trace, module->first_function + i);
		if ((function->type == 'P') != library_calls)
			continue;
		char *to = put_literal(put_uint_padded(put_literal(output_reserve(out, 0), "["), i, 2), "] ");
		to = put_hex(function->offset ? put_literal(to, "0x") : to, function->offset);
		output_commit(out, put_literal(to, ": "));
		output_name(out, trace_function_name(trace, module->first_function + i));
		output_text(out, " (size: ");
		output_uint(out, function->size);
		output_text(out, ")\n");
	}
}

static const struct trace_module *first_executable(const struct trace *trace)
{
	for (uint32_t id = 0; trace_session_count(trace) && id < trace_module_count(trace); id++) {
		if (g_str_equal(trace_module(trace, id)->path, trace_session(trace, 0)->executable))
			return trace_module(trace, id);
	}
	return NULL;
}

void info_print_symbols(struct output *out, struct trace *trace)
{
	output_text(out, "Normal symbols\n==============\n");
	print_symbol_rows(out, trace, first_executable(trace), false);
	output_text(out, "\n\nDynamic symbols\n===============\n");
	print_symbol_rows(out, trace, first_executable(trace), true);
}

static bool is_refused(const struct trace_function *function)
{
	return function->patch_status > PATCH_DONE;
}

static const char *refusal_reason(const struct trace_function *function)
{
	static const char *const reasons[] = {
#define X(name, text) text,
		PATCH_STATUSES(X)
#undef X
	};
	return function->patch_status < PATCH_STATUS_COUNT ? reasons[function->patch_status]
							   : "for a reason that this build does not know";
}

struct patch_counts {
	uint32_t done, refused;
};

static void count_patches(const struct trace *trace, const struct trace_module *module,
			  struct patch_counts *counts)
{
	for (uint32_t i = 0; i < module->function_count; i++) {
		const struct trace_function *function = trace_function(trace, module->first_function + i);
		counts->done += function->patch_status == PATCH_DONE;
		counts->refused += is_refused(function);
	}
}

char *info_describe_refused_patches(const struct trace *trace)
{
	struct patch_counts counts = { 0 };
	for (uint32_t id = 0; id < trace_module_count(trace); id++)
		count_patches(trace, trace_module(trace, id), &counts);
	return counts.refused ? g_strdup_printf("%u of %u functions; --patches lists them", counts.refused,
						counts.refused + counts.done)
			      : NULL;
}

// False if no function of the module was to be patched.
static bool print_module_patches(struct output *out, struct trace *trace, const struct trace_module *module)
{
	struct patch_counts counts = { 0 };
	count_patches(trace, module, &counts);
	if (!counts.done && !counts.refused)
		return false;
	output_text(out, "# ");
	output_name(out, module->path);
	output_printf(out, ": patched %u of %u functions\n", counts.done, counts.done + counts.refused);
	for (uint32_t id = module->first_function; id < module->first_function + module->function_count;
	     id++) {
		const struct trace_function *function = trace_function(trace, id);
		if (!is_refused(function))
			continue;
		output_printf(out, "%#10" PRIx64 "  ", function->offset);
		output_name(out, trace_function_name(trace, id));
		output_printf(out, ": %s\n", refusal_reason(function));
	}
	return true;
}

void info_print_patches(struct output *out, struct trace *trace)
{
	bool has_patches = false;
	for (uint32_t id = 0; id < trace_module_count(trace); id++)
		has_patches |= print_module_patches(out, trace, trace_module(trace, id));
	if (!has_patches)
		output_text(out, trace_is_legacy(trace)
					 ? "# uftrace's own recordings do not list their patches\n"
					 : "# no function was selected for patching\n");
}

#include "record/system/kernel/graph.h"

#include <sys/sysinfo.h>

#include "record/clock.h"
#include "record/system/kernel/tracer.h"
#include "trace/kernel/kallsyms.h"

enum {
	RECORD_ENTRY = 1000, // well above the kernel's PERF_RECORD_*
	RECORD_EXIT,
};

struct call_record {
	struct perf_event_header header;
	uint64_t address;
	uint64_t depth;
};

struct graph {
	struct tracer tracer;
	struct kallsyms *symbols;
	struct kernel_functions *functions;
	bool has_syscalls;
	struct call_format entry, exit;
	GPtrArray *buffers; // struct tracefs_cpu, by processor; NULL for one that is not there
	struct kbuffer *decoder;
	void *page;
};

struct error *graph_create(const struct job *job, int directory, struct tep_handle *parser,
			   struct kernel_functions *functions, struct graph **ret)
{
	scoped(graph) graph = g_new(struct graph, 1);
	*graph = (struct graph){ .tracer.restorer = -1,
				 .functions = functions,
				 .has_syscalls = job->system->syscalls,
				 .buffers = g_ptr_array_new(),
				 .decoder = ftrace.kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE) };
	struct error *err = tracer_borrow(&graph->tracer, directory, MAX(job->system->kernel_depth, 1),
					  system_kernel_buffer(job), clock_id_of(job->options->clock));
	if (err || (err = kallsyms_load("/proc/kallsyms", &graph->symbols)))
		return err;
	if (!ftrace_find_call_format(tracefs_format(parser, "ftrace", "funcgraph_entry"), &graph->entry) ||
	    !ftrace_find_call_format(tracefs_format(parser, "ftrace", "funcgraph_exit"), &graph->exit))
		return error_create("the format of this kernel's function graph is not known");
	*ret = g_steal_pointer(&graph);
	return NULL;
}

void graph_destroy(struct graph *graph)
{
	if (!graph)
		return;
	for (guint cpu = 0; cpu < graph->buffers->len; cpu++)
		if (graph->buffers->pdata[cpu])
			ftrace.tracefs_cpu_close(graph->buffers->pdata[cpu]);
	tracer_give_back(&graph->tracer);
	g_ptr_array_unref(graph->buffers);
	ftrace.kbuffer_free(graph->decoder);
	kallsyms_destroy(graph->symbols);
	g_free(graph->page);
	g_free(graph);
}

struct error *graph_start(struct graph *graph, const GArray *tids)
{
	struct error *err = tracer_start(&graph->tracer, tids);
	for (int cpu = 0; !err && cpu < get_nprocs_conf(); cpu++) {
		struct tracefs_cpu *buffer = ftrace.tracefs_cpu_open(graph->tracer.instance, cpu, true);
		g_ptr_array_add(graph->buffers, buffer);
		if (buffer && !graph->page)
			graph->page = g_malloc(ftrace.tracefs_cpu_read_size(buffer));
	}
	return err || graph->page ? err : error_from_errno("cannot read the kernel's buffers");
}

void graph_enable(struct graph *graph, bool on)
{
	tracer_enable(&graph->tracer, on);
}

// Gives the time of the page's last event.
static uint64_t read_page(struct graph *graph, uint16_t cpu, struct batch *batch)
{
	unsigned long long time = 0;
	for (const uint8_t *event = ftrace.kbuffer_read_event(graph->decoder, &time); event;
	     event = ftrace.kbuffer_next_event(graph->decoder, &time)) {
		int id = ftrace_number(graph->entry.type, event, SIZE_MAX);
		const struct call_format *format = id == graph->entry.id ? &graph->entry : &graph->exit;
		if (id != format->id)
			continue;
		struct moment moment = { time, ftrace_number(format->tid, event, SIZE_MAX), cpu };
		struct call_record *record = batch_add(batch, moment, sizeof(*record));
		*record =
			(struct call_record){ { .type = format == &graph->entry ? RECORD_ENTRY : RECORD_EXIT,
						.size = sizeof(*record) },
					      ftrace_number(format->address, event, SIZE_MAX),
					      ftrace_number(format->depth, event, SIZE_MAX) };
	}
	return time;
}

uint64_t graph_read(struct graph *graph, uint64_t horizon, struct batch *batch)
{
	uint64_t lost = 0;
	for (guint cpu = 0; cpu < graph->buffers->len; cpu++) {
		struct tracefs_cpu *buffer = graph->buffers->pdata[cpu];
		while (buffer && ftrace.tracefs_cpu_read(buffer, graph->page, true) > 0) {
			ftrace.kbuffer_load_subbuffer(graph->decoder, graph->page);
			// -1: some were lost, but the page had no room for the count.
			lost += abs(ftrace.kbuffer_missed_events(graph->decoder));
			if (read_page(graph, cpu, batch) > horizon)
				break;
		}
	}
	return lost;
}

void graph_add(struct graph *graph, struct timeline *timeline, struct moment moment,
	       const struct perf_event_header *record)
{
	const struct call_record *call = (const void *)record;
	if (record->type == RECORD_EXIT)
		timeline_leave(timeline, moment, LEVEL_FIRST_FUNCTION + call->depth, NULL, 0);
	if (record->type != RECORD_ENTRY)
		return;
	struct kernel_symbol *symbol = kallsyms_find(graph->symbols, call->address);
	// --syscalls shows the same call, with its values.
	if (graph->has_syscalls && !call->depth && g_str_has_prefix(symbol->name, "sys_"))
		return;
	if (!symbol->function)
		symbol->function = kernel_functions_add(graph->functions, symbol->name, NULL, NULL);
	timeline_enter(timeline, moment, LEVEL_FIRST_FUNCTION + call->depth, symbol->function, NULL, 0);
}

#include "record/system/kernel/kernel.h"

#include <errno.h>

#include "record/system/kernel/graph.h"
#include "record/system/kernel/syscalls.h"
#include "record/system/kernel/tracepoints.h"

struct kernel {
	int directory;
	struct tep_handle *parser;
	struct kernel_functions functions;
	// Each may be NULL.
	struct syscalls *syscalls;
	struct tracepoints *tracepoints;
	struct graph *graph;
};

static struct error *prepare(struct kernel *kernel, const struct job *job, const GPtrArray *patterns)
{
	struct error *err = kernel_functions_init(&kernel->functions, job);
	if (err || (err = tracefs_open(&kernel->directory)))
		return err;
	if (!perf_may_trace_kernel())
		return error_create("perf_event_open: %s; run uftrace as root", g_strerror(errno));
	kernel->parser = ftrace.tep_alloc();
	bool has_graph = job->system->kernel || job->system->kernel_depth;
	if (job->system->syscalls)
		err = syscalls_create(kernel->parser, &kernel->functions, &kernel->syscalls);
	if (!err && patterns->len)
		err = tracepoints_create(kernel->parser, patterns, job->filter.syntax, &kernel->tracepoints);
	if (!err && has_graph)
		err = graph_create(job, kernel->directory, kernel->parser, &kernel->functions,
				   &kernel->graph);
	if (!err && has_graph && !kernel->syscalls)
		error_destroy(syscalls_create(kernel->parser, NULL, &kernel->syscalls));
	return err;
}

struct error *kernel_create(const struct job *job, const GPtrArray *patterns, struct kernel **ret)
{
	struct kernel *kernel = g_new(struct kernel, 1);
	*kernel = (struct kernel){ .directory = -1 };
	struct error *err = prepare(kernel, job, patterns);
	if (err)
		kernel_destroy(kernel);
	else
		*ret = kernel;
	return err;
}

void kernel_destroy(struct kernel *kernel)
{
	if (!kernel)
		return;
	graph_destroy(kernel->graph);
	tracepoints_destroy(kernel->tracepoints);
	syscalls_destroy(kernel->syscalls);
	kernel_functions_clear(&kernel->functions);
	if (kernel->parser)
		ftrace.tep_free(kernel->parser);
	fd_release(&kernel->directory);
	g_free(kernel);
}

struct error *kernel_start(struct kernel *kernel, struct perf *perf, const GArray *tids,
			   const struct system_outputs *outputs)
{
	if (kernel->syscalls || kernel->graph)
		kernel_functions_start(&kernel->functions, outputs);
	if (kernel->syscalls)
		syscalls_scan_process(kernel->syscalls, g_array_index(tids, pid_t, 0));
	if (kernel->tracepoints)
		tracepoints_describe(kernel->tracepoints, outputs->event_types);
	for (guint i = 0; i < tids->len; i++) {
		pid_t tid = g_array_index(tids, pid_t, i);
		bool is_followed =
			(!kernel->syscalls || syscalls_follow(kernel->syscalls, perf, tid)) &&
			(!kernel->tracepoints || tracepoints_follow(kernel->tracepoints, perf, tid));
		if (!is_followed && errno != ESRCH)
			return error_from_errno("perf_event_open");
	}
	return kernel->graph ? graph_start(kernel->graph, tids) : NULL;
}

void kernel_enable(struct kernel *kernel, bool on)
{
	if (kernel->graph)
		graph_enable(kernel->graph, on);
}

uint64_t kernel_read(struct kernel *kernel, uint64_t horizon, struct batch *batch)
{
	return kernel->graph ? graph_read(kernel->graph, horizon, batch) : 0;
}

void kernel_add(struct kernel *kernel, struct timeline *timeline, struct moment moment,
		const struct perf_event_header *record)
{
	if (kernel->syscalls)
		syscalls_add(kernel->syscalls, timeline, moment, record);
	if (kernel->tracepoints && record->type == PERF_RECORD_SAMPLE)
		tracepoints_add(kernel->tracepoints, timeline, moment, perf_sample_of(record));
	if (kernel->graph)
		graph_add(kernel->graph, timeline, moment, record);
}

struct error *kernel_list_tracepoints(struct output *out)
{
	scoped_fd directory = -1;
	struct error *err = tracefs_open(&directory);
	g_auto(GStrv) names = err ? NULL : tracepoints_list();
	for (char **name = names; name && *name; name++)
		output_printf(out, "[kernel event] %s\n", *name);
	return err;
}

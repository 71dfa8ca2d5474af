// -k and -K: the kernel's own calls, from its function-graph tracer.
#pragma once

#include "record/system/kernel/functions.h"
#include "record/system/kernel/tracefs.h"
#include "record/system/timeline.h"

struct graph;

// `directory` is tracefs's.
struct error *graph_create(const struct job *job, int directory, struct tep_handle *parser,
			   struct kernel_functions *functions, struct graph **ret);
void graph_destroy(struct graph *graph);
DEFINE_SCOPED(graph, graph_destroy)

struct error *graph_start(struct graph *graph, const GArray *tids);
void graph_enable(struct graph *graph, bool on);
// Reads at least up to `horizon`. Gives the number of events that the kernel has overwritten since.
uint64_t graph_read(struct graph *graph, uint64_t horizon, struct batch *batch);
// Ignores the records that graph_read() did not make.
void graph_add(struct graph *graph, struct timeline *timeline, struct moment moment,
	       const struct perf_event_header *record);

// Finds a function's slowest calls, with their callers, and its median call, in one walk.
#pragma once

#include "trace/walk.h"
#include "utils/pattern.h"

// An open call as it was entered. It is shared by all that it leads to.
struct caller {
	struct caller *parent;
	uint32_t references;
	uint32_t function;
	uint64_t start;
	uint64_t callsite;
	uint32_t size;
	uint8_t arguments[];
};

struct found_call {
	const struct trace_task *task; // on which it ended
	uint64_t start, duration;
	uint32_t function;
	bool is_unfinished;
	struct caller *caller; // NULL at depth 0, and for the median
};

struct slow_calls {
	uint64_t count;           // of all the function's calls
	GArray *slowest;          // struct found_call, slowest first
	struct found_call median; // its duration is within 2% of the true median
	bool has_fibers;          // so a call may have run on several tasks
};

struct slow_calls *slow_calls_find(struct trace *trace, struct walk *walk, const struct pattern *function,
				   uint32_t wanted);
void slow_calls_destroy(struct slow_calls *calls);
DEFINE_SCOPED(slow_calls, slow_calls_destroy)

// What the branch profiler counted.
#pragma once

#include "trace/native/block.h"
#include "trace/trace.h"

struct trace_branch {
	const char *function;
	const char *file;
	uint64_t counts[2]; // how often the condition failed, and held
	uint32_t line;
	uint16_t ordinal;
	enum branch_kind kind;
};

// Of struct trace_branch; the caller frees it. A branch in a header may be listed several times.
GArray *trace_branches(const struct trace *trace);

// The block has to live as long as the trace.
bool branches_load(struct trace *trace, const struct block *block);

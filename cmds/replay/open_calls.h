// The footer that lists the calls which never returned.
#pragma once

#include "trace/trace.h"
#include "utils/output.h"

// All zeros is empty.
struct open_calls {
	GArray *calls;
};

// Each stack comes innermost first.
void open_calls_add(struct open_calls *open, const struct trace_task *task, uint32_t depth,
		    uint32_t function);
void open_calls_print(struct open_calls *open, struct trace *trace, struct output *out);
void open_calls_clear(struct open_calls *open);

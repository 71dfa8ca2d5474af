// Where a call was made from, and where a function is defined.
#pragma once

#include "trace/trace.h"

// "a.c:7", or without line information "top+0x1e". Raw text, for g_free().
char *trace_describe_callsite(struct trace *trace, const struct trace_session *session, uint64_t time,
			      uint64_t return_address);
// The path to open, for g_free(); NULL if neither the binary nor the recording tells.
char *trace_find_definition(struct trace *trace, uint32_t function, uint32_t *line);

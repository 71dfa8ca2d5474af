// Where a call was made from.
#pragma once

#include "trace/trace.h"

// "a.c:7", or without line information "top+0x1e". Raw text, for g_free().
char *trace_describe_callsite(struct trace *trace, const struct trace_session *session, uint64_t time,
			      uint64_t return_address);

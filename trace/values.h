// The values that calls recorded, in either format.
#pragma once

#include "trace/walk.h"
#include "values/rules.h"
#include "values/text.h"

// What the payloads of a function's entries or exits hold, or NULL. Lives as long as the trace.
const struct value_list *trace_value_list(struct trace *trace, uint32_t function, enum value_side side);

// For a value_style, as `context` and `find_symbol`: names pointers as they were at that moment.
struct symbol_scope {
	struct trace *trace;
	const struct trace_session *session;
	uint64_t time;
};

const char *symbol_scope_find(void *scope, uint64_t address);

// Appends the arguments of an ENTER or the return value of a LEAVE. False if it has none.
bool trace_append_values(struct trace *trace, const struct trace_task *task, const struct event *event,
			 enum markup markup, enum escape escape, GString *to);

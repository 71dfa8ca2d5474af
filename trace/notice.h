// Events that are a point in time. The ids are uftrace's, in both formats.
#pragma once

#include "trace/event_type.h"
#include "trace/trace.h"

enum notice_id {
	NOTICE_READ_STATM = 100001,
	NOTICE_READ_PAGE_FAULT,
	NOTICE_DIFF_STATM,
	NOTICE_DIFF_PAGE_FAULT,
	NOTICE_READ_PMU_CYCLE,
	NOTICE_DIFF_PMU_CYCLE,
	NOTICE_READ_PMU_CACHE,
	NOTICE_DIFF_PMU_CACHE,
	NOTICE_READ_PMU_BRANCH,
	NOTICE_DIFF_PMU_BRANCH,
	NOTICE_WATCH_CPU,
	NOTICE_WATCH_VARIABLE,
	NOTICE_CALLSITE,

	NOTICE_SCHED_IN = 200001,
	NOTICE_SCHED_OUT,
	NOTICE_TASK_NEW = 200004,
	NOTICE_TASK_EXIT,
	NOTICE_TASK_NAME,
	NOTICE_PREEMPTED,

	NOTICE_INVERTED_TIME = 300001, // made up by the reader
	NOTICE_FIRST_USER = 1000000,   // in a BLOCK_EVENT, or named in events.txt
	NOTICE_EXTERNAL = 2000000,     // a line of extern.dat
};

struct notice {
	uint32_t id;
	uint32_t size;
	const uint8_t *data;
	uint64_t time;
	const struct trace_session *session;
};

// From an EVENT_NOTICE of a walk.
#define NOTICE_OF(event, task)                                                                      \
	((struct notice){ (event)->details->notice, (event)->details->size, (event)->details->data, \
			  (event)->time, (task)->session })

const char *notice_name(struct trace *trace, uint32_t id);
// NULL unless the recording describes it.
const struct event_type *notice_type(const struct trace *trace, uint32_t id);
// The event that begins or ends a made-up call for time off the CPU.
const char *off_cpu_edge_name(uint32_t function, bool is_end);
// Appends "name (key=value key=value)", as replay shows it.
void notice_describe(struct trace *trace, const struct notice *notice, GString *text);
// Appends "key=value key=value" as raw text, or nothing. Differences get a '+' if `signs` is set.
void notice_append_fields(struct trace *trace, const struct notice *notice, bool signs, GString *text);

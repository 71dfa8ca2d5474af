// Single calls, read from the recording only as they are unfolded, so that memory does not grow with it.
// A call with very many callees has them in groups, which unfold in turn.
#pragma once

#include "cmds/options.h"

enum call_kind {
	CALL_FUNCTION,
	CALL_EVENT,
	CALL_GROUP,
	CALL_THREAD,
};

struct call {
	uint64_t start, end;
	uint64_t longest; // its duration; of a group, that of its longest member
	uint64_t members; // 1 unless it is a group or a thread
	uint64_t inner;   // all that is below those
	const char *text; // the values of a function, or the whole of an event; may be NULL
	struct call *children;
	uint32_t child_count;
	uint32_t function;
	uint32_t depth; // of its members
	// A clock can give several calls one time: this many at its depth ended at `start` before it began.
	uint32_t earlier_ends;
	uint8_t kind;
	bool is_unfinished;
};

struct call_reader;

struct call_reader *call_reader_create(const struct options *options, struct trace *trace);
void call_reader_destroy(struct call_reader *reader); // and every call that it has read

// Fills in the children. It reads further down as well: around `target`, a time, and wherever it would be
// slow to come back.
struct error *call_reader_load(struct call_reader *reader, const struct trace_task *thread, struct call *call,
			       uint64_t target);

enum call_choice {
	FIRST_CALL,
	LAST_CALL,
	EVERY_CALL,
};

struct call_query {
	uint64_t from, to;
	enum call_choice choice;
	bool (*matches)(const char *name, const void *context);
	const void *context;
};

struct call_hit {
	const struct trace_task *task;
	uint64_t start;
	const char *name;
};

// Among the calls of all threads that begin in the query's time. Appends struct call_hit.
struct error *call_reader_find(struct call_reader *reader, const struct call_query *query, GArray *hits);

// One row per column of a report or graph. The rows also supply what --sort and --output-fields accept.
#pragma once

#include "trace/profile/stats.h"
#include "trace/profile/threads.h"

enum field_kind {
	FIELD_DURATION,
	FIELD_COUNT,
	FIELD_PERCENT, // in units of 1/PERCENT_SCALE percent
	FIELD_TIMESTAMP,
	FIELD_ADDRESS,
	FIELD_TID,
	FIELD_CPUS, // `get` counts them
};

#define PERCENT_SCALE 1000000

// What one row is about: a function or tree node, or else a thread.
struct subject {
	const char *name;
	const struct call_stats *stats; // NULL for a thread
	const struct trace *trace;
	uint32_t function;
	uint32_t session; // of a tree node
	const struct thread_row *thread;
};

struct field {
	const char *name;
	const char *alias;
	const char *title;
	enum field_kind kind;
	unsigned needs;   // enum stats_flag
	bool is_per_call; // a change in it is paid on every call
	uint64_t (*get)(const struct subject *subject);
	char *(*text)(const struct cpu_list *cpus); // FIELD_CPUS: shown instead of the count
	const char *help;
};

// Whether a difference between two recordings means anything.
static inline bool field_has_change(const struct field *field)
{
	return field->kind == FIELD_DURATION || field->kind == FIELD_COUNT || field->kind == FIELD_PERCENT;
}

char *field_cpu_text(const struct field *field, const struct subject *subject); // for g_free

// The fields of one kind of output, in the order of their columns.
struct field_view {
	const struct field *const *fields; // ends with NULL
	const char *defaults;
	const char *name_key; // the sort key for the name
};

extern const struct field_view report_view, report_task_view, graph_view, graph_task_view;

#define MAX_FIELDS 32

struct field_list {
	const struct field *fields[MAX_FIELDS];
	size_t count;
};

// `text` is what -f takes: "a,b", "+a", "all" or "none". NULL gives the defaults.
struct error *fields_select(const struct field_view *view, const char *text, struct field_list *ret);
// A field, or NULL for the view's name key.
struct error *fields_find_key(const struct field_view *view, const char *name, const struct field **ret);
// `words` are what --sort gave; if that is NULL, `ret` stays as it is.
struct error *fields_find_keys(const struct field_view *view, const GPtrArray *words, struct field_list *ret);
unsigned fields_needs(const struct field_list *list); // enum stats_flag

// The inside of a trace, for the code that fills it and reads its events.
#pragma once

#include "trace/event_type.h"
#include "trace/trace.h"

#define EXIT_CANNOT_OPEN 255

struct mapping {
	uint64_t time, base;
	const struct trace_module *module;
};

struct session {
	struct trace_session public;
	GArray *mappings;
	const struct trace_module *executable; // or NULL
	uint32_t recent_mapping; // its index, from 1: the next address is likely to be in the same module
};

// An event or a call of the kernel's, or a line of extern.dat.
struct side_event {
	uint64_t time;
	const char *text; // or NULL
	uint32_t notice;  // or the function that is entered
	uint32_t cpu;
	uint16_t size; // of `text`; not set for extern.dat
	uint8_t kind;  // enum system_kind
};

struct cpu_stay {
	uint64_t since;
	uint32_t cpu;
};

struct task {
	struct trace_task public;
	uint64_t first_time; // no event is earlier; UINT64_MAX if it has none
	uint64_t until;      // when the thread's next task takes over
	struct task *previous;
	GArray *side_events; // or NULL
	GArray *cpu_stays;   // or NULL; never empty

	GArray *chunks; // our format: struct chunk_entry

	uint64_t file_offset; // uftrace's format: where its records start
	GArray *waypoints;    // left by earlier walks, for later ones to start from; or NULL
	bool file_offset_known;
	bool is_damaged; // and reported
};

struct trace {
	char *path;
	enum demangle_mode demangle;
	struct info info;
	char *note;
	GPtrArray *tasks, *sessions, *modules;
	GPtrArray *functions; // of struct trace_function, in `allocations`
	GArray *names;        // uint32_t, by function; NO_NAME until asked for
	GPtrArray *allocations;
	GStringChunk *strings;
	GHashTable *unknown_addresses; // to function ids
	GHashTable *notice_names;      // by id
	GHashTable *event_types;       // by id
	GPtrArray *branch_blocks;      // struct block, by id; or NULL
	GPtrArray *values;             // by function: its value lists, once parsed
	GHashTable *value_types;       // by module
	GHashTable *line_tables;       // by module; NULL until a call site is shown
	bool expand_structs;
	GArray *external;      // of struct side_event
	struct native *native; // one of these two is set
	struct legacy *legacy;
};

struct trace *store_new_trace(const char *path, enum demangle_mode mode);
void *store_keep(struct trace *trace, void *allocation); // for g_free() with the trace
const char *store_string(struct trace *trace, const char *text);
char *store_file_path(const struct trace *trace, const char *name);
// NULL if the file is missing or unreadable; the caller frees it.
char *store_read_text(const char *directory, const char *name);

// Each makes the entries up to `id`, if they are new.
struct task *store_task(struct trace *trace, uint32_t id);
struct session *store_session(struct trace *trace, uint32_t id);
struct trace_module *store_module(struct trace *trace, uint32_t id);

void store_add_mapping(struct session *session, struct mapping mapping);
void store_set_module_path(struct trace *trace, struct trace_module *module, const char *path);
// Gives the module `count` blank functions with the ids from `first`.
struct trace_function *store_functions(struct trace *trace, struct trace_module *module, uint32_t first,
				       uint32_t count);
// `type` must live as long as the trace.
void store_event_type(struct trace *trace, uint32_t id, struct event_type *type);
uint32_t store_unknown_address(struct trace *trace, uint64_t address);
uint32_t store_find_offset(const struct trace *trace, const struct trace_module *module, uint64_t offset);
// Links `task` to the one that the same thread ran before an exec at `time`.
void store_continue_thread(struct task *previous, struct task *task, uint64_t time);

static inline struct task *task_of(const struct trace *trace, uint32_t id)
{
	return trace->tasks->pdata[id];
}

static inline struct trace_function *function_of(const struct trace *trace, uint32_t id)
{
	return trace->functions->pdata[id];
}

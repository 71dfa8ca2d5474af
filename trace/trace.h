// An opened recording, ours or uftrace's: everything but its events, which trace/walk.h gives.
// Ids are dense and count from 0. Whatever is returned lives as long as the trace. One thread only.
#pragma once

#include <stdbool.h>

#include "symbols/demangle.h"
#include "trace/format.h"
#include "trace/info.h"
#include "trace/names.h"
#include "utils/error.h"

struct trace;

struct trace_options {
	enum demangle_mode demangle;
	const char *with_syms; // a recording, an ELF file or a directory of them; or NULL
	bool expand_structs;
};

// Made-up calls for time off the CPU, so that it is nobody's self time.
enum {
	FUNCTION_SCHEDULE = 1, // linux:schedule
	FUNCTION_PREEMPTED,    // linux:schedule (pre-empted)
	FUNCTION_WAIT,         // uftrace:wait
};

static inline bool function_is_off_cpu(uint32_t function)
{
	return function - FUNCTION_SCHEDULE <= FUNCTION_WAIT - FUNCTION_SCHEDULE;
}

struct trace_module {
	const char *path;
	const char *name;     // the path's last component
	const char *build_id; // hex, or ""
	const char *types;    // the enums and structs that its value specs name, or ""
	uint64_t size;
	uint32_t first_function; // its symbols have consecutive ids, in address order
	uint32_t function_count;
};

// A symbol, in fact: variables are here too, to name pointers.
struct trace_function {
	const char *symbol;                // mangled
	const struct trace_module *module; // NULL for a made-up call or an unknown address
	const char *library;               // of a library call: who defines it, or NULL
	const char *source_file;           // or NULL
	const char *arguments;             // value specs, or NULL
	const char *retval;
	uint64_t offset; // in the module; without one, the address
	uint32_t size;
	uint32_t source_line;
	uint32_t hook_offset; // uftrace records an address this far into the function
	char type;            // as in symbol_record
	uint8_t flags;        // enum symbol_record_flag
	uint8_t patch_status;
};

// One program image: it starts at an exec, and forked children share it.
struct trace_session {
	uint32_t id;
	uint32_t pid;
	uint64_t time;
	uint64_t cookie;        // shown as %016x
	const char *executable; // path
};

// One thread within one session. After an exec the same tid goes on as a new task, so views by
// thread add up the tasks that share `thread`.
struct trace_task {
	uint32_t id;
	uint32_t thread; // id of the first task of this thread
	uint32_t tid;
	uint32_t pid;
	uint32_t parent_tid; // TASK_FORKED: the thread that forked
	uint32_t flags;      // enum task_flag
	bool ends_in_exec;
	uint64_t time;
	uint64_t data_size; // bytes on disk
	const char *name;
	const struct trace_session *session;
};

// A NULL `path` tries uftrace.data, then ".", then ftrace.dir. Errors have exit status 255.
struct error *trace_open(const char *path, const struct trace_options *options, struct trace **ret);
void trace_destroy(struct trace *trace);
DEFINE_SCOPED(trace, trace_destroy)

const char *trace_path(const struct trace *trace);
bool trace_is_legacy(const struct trace *trace);  // written by the original uftrace
bool trace_is_running(const struct trace *trace); // its recorder may still add to it
bool trace_is_excerpt(const struct trace *trace); // from attach or a snapshot: it begins and ends mid-run
const struct info *trace_info(const struct trace *trace);
bool trace_has_external_events(const struct trace *trace); // only a walk in time order gives them
const char *trace_note(const struct trace *trace);         // note.txt, or NULL
uint64_t trace_start_time(struct trace *trace);            // of the first event

// While a walk follows a running recording, these counts grow.
uint32_t trace_task_count(const struct trace *trace);
const struct trace_task *trace_task(const struct trace *trace, uint32_t id);
uint32_t trace_session_count(const struct trace *trace);
const struct trace_session *trace_session(const struct trace *trace, uint32_t id);
uint32_t trace_module_count(const struct trace *trace);
const struct trace_module *trace_module(const struct trace *trace, uint32_t id);

// This one can grow during any walk: each address without a symbol becomes a function.
uint32_t trace_function_count(const struct trace *trace);
const struct trace_function *trace_function(const struct trace *trace, uint32_t id);
// The name to show, demangled on first use. It is raw text: escape it for wherever it goes.
const char *trace_function_name(struct trace *trace, uint32_t id);
uint32_t trace_function_name_id(struct trace *trace, uint32_t id);   // the same for equal names
char *trace_function_source(const struct trace *trace, uint32_t id); // "file:line" for g_free(), or NULL
// Of a library call: the base name of the file that defines it, or NULL. It may have to search.
const char *trace_function_library(const struct trace *trace, uint32_t id);
// The address that uftrace would show, where the function was loaded in that session.
uint64_t trace_function_address(const struct trace *trace, const struct trace_session *session, uint32_t id);
// The symbol that covered `address` at `time`, or FUNCTION_UNKNOWN. `offset` gets the distance into it.
uint32_t trace_find_symbol(const struct trace *trace, const struct trace_session *session, uint64_t time,
			   uint64_t address, uint64_t *offset);

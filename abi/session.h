// The memory that a recorder shares with every process that it traces: one System V segment, marked
// for removal from the start, so that it needs no descriptor and nothing outlives its last user. This
// header comes first. Rings and plans are carved from the rest.
#pragma once

#include <stdint.h>

#include "abi/plan.h"
#include "abi/ring.h"
#include "abi/takeover.h"

// A process keeps its libmcount for life, so a later recorder may meet one with other layouts.
#define SESSION_MAGIC                                                                     \
	(0x3230737466755f21ULL ^ sizeof(struct session) ^ sizeof(struct takeover) << 24 ^ \
	 sizeof(struct plan) << 32 ^ sizeof(struct site) << 44 ^ (uint64_t)HOOK_COUNT << 56)
// The segment's id. The recorder adds this and LD_PRELOAD, in this order, last in the environment.
#define SESSION_VARIABLE "UFTRACE_SESSION="
#define PRELOAD_VARIABLE "LD_PRELOAD="

#define MAX_RINGS 32768
#define MAX_REQUESTS 32
#define MAX_SIGNAL 64

#define LOSSES(X)                                                                                           \
	X(LOSS_EARLY, "calls ran before the tracer could start, as in an ifunc resolver")                   \
	X(LOSS_NO_MEMORY, "calls found no memory for a buffer or a return stack")                           \
	X(LOSS_DEPTH, "calls were deeper than --max-stack")                                                 \
	X(LOSS_UNPATCHED, "calls were in instrumented code that could not be patched")                      \
	X(LOSS_UNKNOWN_FUNCTION, "calls were of functions that no symbol or unwind entry covers")           \
	X(LOSS_MODULE, "files could not be patched: a policy forbids it, or they differ from the disk's")   \
	X(LOSS_PROGRAM, "programs were started that did not load libmcount, such as static or setuid ones") \
	X(LOSS_PYTHON, "Python interpreters could not be traced")                                           \
	X(LOSS_PYTHON_PROFILE, "Python 3.11 threads set a profile function, and were traced no further")    \
	X(LOSS_PYTHON_FUNCTIONS, "calls were of Python functions beyond the first 131,071")                 \
	X(LOSS_EVENT, "events or branch counts found no memory")                                            \
	X(LOSS_PROVIDER, "LTTng-UST providers could not be reached, as when their file is deleted")         \
	X(LOSS_ARRAY_END, "arrays in tracepoints were cut to fit 1 KB")                                     \
	X(LOSS_READING, "readings for read= could not be taken")                                            \
	X(LOSS_SANDBOX, "processes entered a sandbox that forbids tracing; their later calls are missing")  \
	X(LOSS_DAMAGE, "buffers were overwritten by the program")

enum loss {
#define X(name, text) name,
	LOSSES(X)
#undef X
	LOSS_COUNT
};

enum clock_source {
	CLOCK_SOURCE_COUNTER, // the processor's cycle counter
	CLOCK_SOURCE_COARSE,  // session.coarse_time
	CLOCK_SOURCE_KERNEL,  // clock_gettime() in the vDSO
};

enum signal_action {
	SIGNAL_NONE,
	SIGNAL_TRACE_ON,
	SIGNAL_TRACE_OFF,
	SIGNAL_FINISH,
};

enum slot_state {
	SLOT_FREE,
	SLOT_CLAIMED, // being filled in by a traced thread
	SLOT_READY,
	SLOT_ANSWERED, // requests only
};

enum request_kind {
	REQUEST_SESSION,  // a program has started. Result: its session id
	REQUEST_MODULES,  // `text` holds `size` bytes of struct module_query
	REQUEST_PLANS,    // there are `size` of `plans`
	REQUEST_SITES,    // the same, but only to learn their functions
	REQUEST_EXEC,     // `text` is a path, then the program's LD_PRELOAD; `argument` is a dirfd.
			  // Result: 1 if it can be traced; `text` is then the LD_PRELOAD entry to add
	REQUEST_COUNTERS, // `argument` is ring * MAX_COUNTER_BLOCKS + block. Result: their offset and `size`
	REQUEST_TRACEPOINT,  // see tracepoint.h
	REQUEST_EXEC_FAILED, // that exec returned
	REQUEST_EXIT,        // the process is ending of its own accord
	REQUEST_PYTHON,      // see abi/python.h
	REQUEST_COMMAND,     // from another uftrace: see record/live/command.h
};

// A file has been loaded. Each round trip to the recorder takes long, so a request names many.
struct module_query {
	uint64_t link; // means nothing to the recorder
	uint64_t bias;
	uint64_t dynamic; // an address in the file
	uint32_t id;      // the result: module id + 1, or 0
	uint16_t size;    // up to the next query
	bool is_executable;
	char path[];
};

struct plan_query {
	uint32_t link; // means nothing to the recorder
	uint32_t module;
	uint64_t offset; // the result, or 0
	uint64_t size;
};

#define REQUEST_TEXT_SIZE 8152
#define MAX_PLAN_QUERIES (REQUEST_TEXT_SIZE / sizeof(struct plan_query))

struct request {
	uint32_t kind;
	uint32_t pid; // 0 in another pid namespace than the recorder's
	uint32_t session;
	uint32_t reserved;
	uint64_t argument;
	uint64_t result;
	uint64_t size;
	union {
		char text[REQUEST_TEXT_SIZE];
		struct plan_query plans[MAX_PLAN_QUERIES];
	};
};

struct ring_slot {
	uint32_t state;
	uint32_t pid;    // of the owner, as in a request. The ring is freed when that process ends
	uint64_t offset; // of the ring; 0 until the slot's first use
};

// Fixed before the program starts.
struct session_settings {
	uint64_t size; // of the segment
	uint64_t pid_namespace;
	uint64_t vdso_clock_offset;
	uint32_t id;
	uint32_t ring_words; // 0 for the default
	uint32_t max_depth;
	int32_t clock_id;
	uint8_t clock_source;
	uint8_t watches; // enum watch_flag
	bool traces_python;
	bool reports_exits; // so that the recorder can tell a crash
	uint8_t signal_actions[MAX_SIGNAL + 1];
	char library_path[1024];
};

struct session {
	uint64_t magic;
	struct session_settings settings;
	// A robust mutex that the recorder holds, so that the kernel marks its first word if it dies.
	_Alignas(8) uint32_t recorder_lock[16];

	// The recorder changes these, adds 1 to `generation` and calls each ring's attention.
	uint32_t generation;
	struct filter_settings filter;
	uint32_t is_finished;
	// Odd for on. It grows with each switch, which overrides the triggers' last one.
	uint32_t trace_switch;
	bool ignores_explicit_hooks; // those of -finstrument-functions
	uint32_t throttled_count;
	uint32_t throttled[MAX_COUNTERS]; // the function that each of a ring's counters is for

	_Alignas(64) uint64_t coarse_time;

	_Alignas(64) uint32_t doorbell; // a futex: adding 1 tells the recorder that there is work
	uint32_t recorder_sleeps;
	uint32_t ring_count; // no slot from here on has been used
	uint64_t allocated;  // bytes of the segment that are taken
	uint64_t losses[LOSS_COUNT];
	struct hook_cost {
		uint64_t calls;
		uint64_t ticks;
		uint64_t ticks_inside; // from an entry's time stamp to its exit's
	} hook_cost;

	uint32_t request_states[MAX_REQUESTS]; // futexes
	struct request requests[MAX_REQUESTS];
	struct ring_slot rings[MAX_RINGS];

	bool open_calls_are_all; // the frames that the thread has are out of date
	uint32_t open_call_count;
	struct open_call open_calls[MAX_OPEN_CALLS]; // innermost first
};

// Takes whole pages from the segment, for good. Gives their offset, or 0 if it is full.
static inline uint64_t session_allocate(struct session *session, uint64_t size)
{
	uint64_t offset = __atomic_fetch_add(&session->allocated, size, __ATOMIC_RELAXED);
	return offset + size <= session->settings.size ? offset : 0;
}

// By default the first threads get room to ride out a slow recorder, and a thousand do not take gigabytes.
static inline uint32_t ring_words_of(const struct session_settings *settings, uint32_t slot)
{
	uint32_t bytes = slot < 16 ? 4 << 20 : slot < 256 ? 512 << 10 : 128 << 10;
	return settings->ring_words ? settings->ring_words : bytes / sizeof(uint64_t);
}

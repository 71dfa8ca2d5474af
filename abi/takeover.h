// Changing a process while it runs. The recorder stops its threads through ptrace, has one of them call
// libmcount's one entry point, and swaps the code itself, so that its death leaves nothing half done.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// void uftrace_takeover(struct takeover *)
#define TAKEOVER_FUNCTION "uftrace_takeover"

// The section of libmcount that is its stack.
#define TAKEOVER_STACK "takeover_stack"

enum takeover_step {
	TAKEOVER_DESCRIBE, // only sets `code_table`, as the others do too
	TAKEOVER_CONNECT,  // joins a recording, and then:
	TAKEOVER_PREPARE,  // fetches each module's newest plan, and sets `wanted`
	TAKEOVER_ADOPT,    // gives the calling thread frames for the session's `open_calls`
	TAKEOVER_RELEASE,  // leaves the recording. No code is patched, and no thread is inside libmcount
};

enum takeover_result {
	TAKEOVER_FAILED,
	TAKEOVER_BUSY, // a stopped thread is in the way: let them all run, and try again
	TAKEOVER_DONE,
};

// A signal that the thread sends itself as its last step, unless `number` is 0. The recorder then need not
// stop it at every system call to see its end. The process ignores that signal, in case the recorder dies.
struct done_signal {
	uint32_t pid, tid, number;
};

struct takeover {
	uint64_t magic; // SESSION_MAGIC
	uint32_t step;
	uint32_t result;
	uint64_t code_table;
	// For TAKEOVER_CONNECT:
	uint64_t segment_id;
	uint64_t main_stack_top;
	uint64_t vdso;
	struct done_signal done_signal;
};

#define MAX_MODULES 8192

// Addresses in the traced process. `plan` is 0 for none.
struct placed_plan {
	uint64_t plan;
	uint64_t stubs;
};

struct module_code {
	uint64_t base;
	struct placed_plan applied;
	struct placed_plan wanted;
};

struct code_table {

	uint64_t count;
	struct module_code modules[MAX_MODULES];
};

#define MAX_OPEN_CALLS 4096

// A call that an unwinder found on a stopped thread's stack.
struct open_call {
	uint64_t address; // within the function
	uint64_t slot;
	uint64_t return_address;
	bool keeps_return_address;
};

// Changes the patches of a running process.
#pragma once

#include "abi/session.h"
#include "utils/error.h"

enum repatch_kind {
	REPATCH_ATTACH,
	REPATCH_UPDATE, // to the planner's present plans
	REPATCH_PAUSE,  // the same, where those hook nothing
	REPATCH_RESUME, // the same, after such a time
	REPATCH_DETACH,
};

struct repatch {
	enum repatch_kind kind;
	uint32_t pid;
	uint32_t segment_id;
	bool traces_python;
	bool has_events; // there are -E items
	char library_path[sizeof((struct session_settings){ 0 }.library_path)];

	// Results:
	bool has_access;        // if not, the process was not touched
	uint64_t longest_pause; // in nanoseconds
};

// The recorder has to answer the process's requests meanwhile. The calling thread must end afterwards, so
// that the kernel lets go of any thread that never stopped.
struct error *repatch_run(struct repatch *repatch, struct session *session);

// Changes the patches of a running process.
#pragma once

#include "record/segment.h"

enum repatch_kind {
	REPATCH_ATTACH,
	REPATCH_UPDATE, // to the planner's present plans
	REPATCH_PAUSE,  // the same, where those hook nothing
	REPATCH_RESUME, // the same, after such a time
	REPATCH_DETACH,
};

// The work is done on another thread. This one calls `serve` meanwhile, which must answer the process's
// requests and must not wait for children.
struct error *repatch(struct segment *segment, uint32_t pid, enum repatch_kind kind,
		      void (*serve)(void *context), void *context);

// Runs a repatch in a process of its own. Threads that ptrace has stopped need some care before they go on,
// and this way they get it even if uftrace is killed.
#pragma once

#include "record/live/repatch.h"
#include "record/segment.h"

// The worker is our own program, under this name and with no arguments.
#define WORKER_NAME "ptrace-worker"

// Calls `serve` until the work is done, which must answer the process's requests.
struct error *worker_repatch(struct segment *segment, uint32_t pid, enum repatch_kind kind,
			     void (*serve)(void *context), void *context);
struct error *worker_main(void);

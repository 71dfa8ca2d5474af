// Runs a repatch in a process of its own. Threads that ptrace has stopped need some care before they go on,
// and this way they get it even if uftrace is killed.
#pragma once

#include "record/live/repatch.h"
#include "record/recorder_state.h"

// The worker is our own program, under this name and with no arguments.
#define WORKER_NAME "ptrace-worker"

// Answers the traced processes until the work is done.
struct error *worker_repatch(struct recorder *recorder, uint32_t pid, enum repatch_kind kind);
struct error *worker_main(void);

// Borrows the kernel's function-graph tracer: a private instance where the kernel allows it, else the one
// that all share. A separate process puts every setting back, so that happens even if we are killed.
#pragma once

#include <time.h>

#include "record/system/kernel/tracefs.h"

struct tracer {
	struct tracefs_instance *instance; // NULL for the shared one
	int restorer;                      // a socket to that process, or -1
};

// Fails if anyone else uses the tracer. `buffer_size` is for each processor.
struct error *tracer_borrow(struct tracer *tracer, int directory, unsigned depth, size_t buffer_size,
			    clockid_t clock);
// Traces only these threads (pid_t) and their descendants.
struct error *tracer_start(struct tracer *tracer, const GArray *tids);
void tracer_enable(struct tracer *tracer, bool on);
// Close the tracer's buffers first.
void tracer_give_back(struct tracer *tracer);

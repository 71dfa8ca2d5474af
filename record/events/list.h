// --list-event
#pragma once

#include "record/job.h"
#include "utils/output.h"

// Prints the markers, probes and tracepoints of the program and of the libraries that it starts with, or of
// the files that a running process has loaded.
struct error *events_list(const struct job *job, struct output *out);

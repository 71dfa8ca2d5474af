// Gets libmcount into a running process, and into the runtimes that the process has started already.
#pragma once

#include "record/live/tracee.h"
#include "record/program.h"

// Does nothing if the library is there already.
struct error *library_load(struct tracee *tracee, const char *path);

// These do nothing in a process without Python, or without LTTng-UST.
struct error *library_start_python(struct tracee *tracee);
// Connects those that the recorder wants now, and no others.
struct error *library_update_tracepoints(struct tracee *tracee);
struct error *library_disconnect_tracepoints(struct tracee *tracee);

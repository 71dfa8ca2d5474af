// Has a running process call into libc, on a thread that can safely do so. Only that thread is stopped.
#pragma once

#include "record/live/tracee.h"
#include "record/program.h"

// Gets libmcount into it. Does nothing if the library is there already.
struct error *library_load(struct tracee *tracee, const char *path);
// Has libmcount, which has joined the recording, get into the process's interpreter if there is one.
struct error *library_start_python(struct tracee *tracee);

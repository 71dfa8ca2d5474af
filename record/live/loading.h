// Gets libmcount into a running process, through dlopen() on a thread that can safely call it.
#pragma once

#include "record/live/tracee.h"
#include "record/program.h"

// Only that thread is stopped. Does nothing if the library is there already.
struct error *library_load(struct tracee *tracee, const char *path);

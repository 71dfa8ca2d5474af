// Has a running process make a call that may take libc's locks, as dlopen() does.
#pragma once

#include "record/live/tracee.h"

// Waits for a thread that holds none of those locks, and stops only that one. `library` is the start of the
// name of the file that exports the function. The rest is as in a struct remote_call.
struct error *safe_call(struct tracee *tracee, const char *library, const char *name, void *data, size_t size,
			uint64_t second_argument);

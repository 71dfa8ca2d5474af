// Follows the traced processes into the programs that they run, and counts those that cannot be traced.
// From an exec until its libmcount starts, a process is not attached to the shared memory.
#pragma once

#include "record/segment.h"

struct execs;

struct execs *execs_create(struct segment *segment);
void execs_destroy(struct execs *execs);

// Answers a REQUEST_EXEC. `preload` is the program's own LD_PRELOAD.
bool execs_prepare(struct execs *execs, struct request *request, const char *preload);
// The process is about to run a program that will connect.
void execs_expect(struct execs *execs, uint32_t pid);
// It has, or its exec has failed.
void execs_settle(struct execs *execs, uint32_t pid, bool has_connected);
// Whether any program may still connect. Those that never did are counted as lost, so ask only when no
// process is attached: until then an exec may yet fail, as most do in a search of PATH.
bool execs_are_pending(struct execs *execs);
// Counts the rest. The kernel saw `seen` execs after the first, which tells of those that went past libc.
void execs_finish(struct execs *execs, uint64_t seen);

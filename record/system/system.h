// Records what the kernel does for the traced threads: scheduling, system calls, tracepoints and its own
// functions. A thread of its own empties the kernel's buffers.
#pragma once

#include <sys/types.h>

#include "record/events/registry.h"
#include "record/job.h"
#include "record/planner/planner.h"
#include "utils/output.h"

struct system;

// Fails if the job asks for something that this machine or this user cannot give.
struct error *system_create(const struct job *job, struct system **ret);
void system_destroy(struct system *system);

// For --list-event -k.
struct error *system_list_events(struct output *out);
// For each processor, when more than scheduling is recorded.
size_t system_kernel_buffer(const struct job *job);

struct system_outputs {
	struct store *store;
	struct planner *planner;
	struct event_registry *event_types;
};

// The machine's first perf event in a while takes some 15 ms to open. This begins that wait in the
// background.
void system_prepare(struct system *system);
// Follows all threads of `pid` and their descendants. They should be standing still: a thread that starts
// meanwhile is missed. Whatever fails now is counted as lost.
void system_start(struct system *system, pid_t pid, const struct system_outputs *outputs);
// Stores the thread's events so far. Any thread may call this.
void system_flush(struct system *system, uint32_t tid);
// While off, the kernel does no work for us.
void system_enable(struct system *system, bool on);
// Stores the rest, and tells `info` and the user what was lost.
void system_finish(struct system *system, struct info *info);
// How many times the threads ran a new program. It is 0 where they were not followed.
uint64_t system_count_execs(const struct system *system);

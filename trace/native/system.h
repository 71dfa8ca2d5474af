// The kernel's events in our own format: BLOCK_SYSTEM, read one block at a time.
#pragma once

#include "trace/native/native.h"

void system_blocks_add(struct native *native, const struct block_header *header, uint64_t offset);

// One task's events, in time order.
struct system_reader;

// NULL if the task has none, and can get none.
struct system_reader *system_reader_create(const struct reading *reading, const struct task *task);
void system_reader_destroy(struct system_reader *reader);
// Gives the next run of events, valid until the next call. False if there are no more, for now.
bool system_reader_next(struct system_reader *reader, const struct side_event **first,
			const struct side_event **end);

// Visits the scheduling and task events, a task at a time. A recording of uftrace's has none here.
void system_events_visit(const struct trace *trace,
			 void (*visit)(struct task *task, const struct side_event *event, void *context),
			 void *context);

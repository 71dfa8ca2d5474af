// The inside of a walk. lanes.c decides whose step comes next, and walk.c makes an event of it.
#pragma once

#include "trace/filter/plan.h"
#include "trace/walk.h"

// One task's place in the walk. Its buffers exist only between its first step and its last.
struct lane {
	struct task *task;
	struct source *source;
	enum source_state state;
	bool is_started;
	uint64_t next_time; // while it waits its turn
	uint64_t end_time;  // of its latest record
	struct steps steps; // ends with STEP_END
	const struct step *step;
	struct frame *frames; // [0] is the root
	size_t depth, capacity;
	uintptr_t root_word;
};

struct walker {
	struct walk public; // holds the current lane's step and depth
	struct reading reading;
	struct filter_plan *plan;
	unsigned flags;
	bool is_in_time_order;
	bool is_judged_late; // unmatched filters are reported at the end

	GPtrArray *lanes;   // by task id; NULL for a task that is left out
	GPtrArray *waiting; // a heap, earliest first
	GPtrArray *starved;
	struct lane *current;
	uint64_t total_bytes;
	unsigned batches;

	GHashTable *fibers; // those that are suspended
	GQueue abandoned;   // those that never came back
	uint32_t next_external;
	const struct trace_task *latest_task;
	struct frame no_frame; // the root, for events that come when no task is current

	struct event event;
	struct event_details details;
	bool has_details; // they wait for the next entry or exit
	GByteArray *data, *backtrace;
};

// A task's steps with the kernel's events, filtered.
struct source *lanes_open_source(struct walker *walker, struct task *task);
// Queues the tasks that have no lane yet, and the lanes that had run dry.
void lanes_admit(struct walker *walker);
void lanes_destroy(struct walker *walker);

// Makes current the lane with the earliest step, and returns that step; NULL if no lane has one.
// The open calls of a task whose data has ended get closing steps.
const struct step *lanes_advance(struct walker *walker);
// Puts steps before those of `lane`, which becomes the current one if there is none.
void lanes_inject(struct walker *walker, struct lane *lane, const struct steps *steps);
void lanes_reserve_frames(struct walker *walker, size_t count);
// The time from which the inline part of walk_next() must hand over.
uint64_t lanes_time_limit(const struct walker *walker);
// Of the latest record that any lane has read.
uint64_t lanes_end_time(const struct walker *walker);

// The words of one ring, as the events of the tasks that use it one after another.
#pragma once

#include "record/prune.h"
#include "record/throttle.h"

// What all streams share.
struct stream_settings {
	struct store *store;
	struct system *system;
	const struct prune_settings *pruning; // NULL if every call is kept
	struct throttle *throttle;            // or NULL
	gint next_task;
	GAsyncQueue *ended_tasks; // their ids plus one, to use again; NULL if each task needs its own
};

struct stream;

struct stream *stream_create(struct stream_settings *settings);
// Ends its tasks.
void stream_destroy(struct stream *stream, struct packer *packer);

// False if the words make no sense. Call packer_switch(packer, NULL) when done for now.
bool stream_add(struct stream *stream, struct packer *packer, const uint64_t *words, size_t count,
		const struct clock_line *line);
// Adds what a ring's counters have gained since the last time.
void stream_add_counts(struct stream *stream, struct packer *packer, const uint64_t *counters);
// Looks up the running task's name again. `pid` is the ring owner's.
void stream_refresh_name(struct stream *stream, uint32_t pid);

// Saves the ring of a --ring recording as a recording of its own, beside the main one.
#pragma once

#include "record/drain.h"
#include "record/launch.h"
#include "record/planner/planner.h"

struct snapshots {
	const char *directory;
	const struct info *info;
	struct store *store;
	struct drain *drain;
	const struct planner *planner;
	const struct launch *launch;
	const struct session *session;

	GMutex lock;
	uint32_t slow_function; // not 0 while a trigger's snapshot is due
	uint64_t slow_duration;
	uint32_t crashed_pid; // not 0 while a crash's snapshot is due
	uint64_t next_trigger_time;
	unsigned triggered, skipped;
	unsigned last_number;
};

// `*path` is where it went.
struct error *snapshots_take(struct snapshots *snapshots, const char *reason, char **path);
// For struct prune_settings. Any thread may call this.
void snapshots_note_slow_call(void *snapshots, uint32_t function, uint64_t duration);
// For drain_watch_crashes().
void snapshots_note_crash(void *snapshots, uint32_t pid);
void snapshots_take_due(struct snapshots *snapshots);
// Saves the ring into the recording itself.
void snapshots_finish(struct snapshots *snapshots, struct info *info);

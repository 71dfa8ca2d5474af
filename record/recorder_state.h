// The parts of a running recorder.
#pragma once

#include "record/events/registry.h"
#include "record/launch.h"
#include "record/requests.h"
#include "record/snapshots.h"
#include "record/system/system.h"

struct recorder {
	const struct job *job;
	char *path;
	char *preload;
	struct elf_file *program;
	struct info info;
	struct launch launch;
	struct planner *planner;
	struct segment *segment;
	struct store *store;
	struct event_registry *event_types;
	struct system *system;
	struct ticker *ticker;
	struct prune_settings pruning;
	struct stream_settings streams;
	struct drain *drain;
	struct execs *execs;
	struct requests *requests;
	struct snapshots snapshots;
	struct clock_pair start;
	bool is_idle; // tracing is off, and the code is unpatched
};

// Answers the traced processes, and takes their events.
void recorder_serve(struct recorder *recorder);
// After the threshold or the rules have changed.
void recorder_update_pruning(struct recorder *recorder);

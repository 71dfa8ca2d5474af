// Empties the rings, and frees those of processes that have ended.
#pragma once

#include "record/segment.h"
#include "record/stream.h"

// A ring that fills slowly is emptied this often, so that readers see a recording as it grows.
#define DRAIN_INTERVAL_NS 100000000

struct drain;

struct drain *drain_create(struct segment *segment, struct stream_settings *settings, unsigned thread_count);
// Takes what is left in every ring.
void drain_destroy(struct drain *drain);

void drain_poll(struct drain *drain);
// However little each ring holds.
void drain_all(struct drain *drain);
// Appends those (uint32_t) that have a ring, maybe more than once.
void drain_list_processes(const struct drain *drain, GArray *pids);
// The process has run another program, so its rings have no writer any more.
void drain_release_process(struct drain *drain, uint32_t pid);

// Calls `on_crash` for each process whose end was not expected, before its rings are emptied for the last
// time.
void drain_watch_crashes(struct drain *drain, void (*on_crash)(void *context, uint32_t pid), void *context);
// Gives whether it was expected before.
bool drain_expect_end(struct drain *drain, uint32_t pid, bool is_expected);

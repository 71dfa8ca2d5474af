// perf events that follow some threads and all their descendants, with one buffer for each processor.
// The recorder holds every descriptor, so the program sees none, and the kernel cleans up if we die.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "record/system/batch.h"

// What a tracepoint's sample holds.
struct perf_sample {
	uint32_t pid;
	uint64_t user_address; // where the program was, or 0
	const uint8_t *data;
	uint32_t size;
	uint16_t id; // the tracepoint's
};

// The body of PERF_RECORD_FORK and PERF_RECORD_EXIT.
struct perf_task {
	uint32_t pid, parent_pid, tid, parent_tid;
};

struct perf;

// `buffer_size` is for each processor; less is taken if the user may not lock that much.
struct perf *perf_create(clockid_t clock, size_t buffer_size);
void perf_destroy(struct perf *perf);

// These two give false and set errno. Task events come first: they own the buffers.
bool perf_follow_tasks(struct perf *perf, pid_t tid, bool with_switches, bool with_mappings);
bool perf_follow_tracepoint(struct perf *perf, pid_t tid, uint32_t id, bool with_address);
// Whether this user may follow tracepoints. Sets errno if not.
bool perf_may_trace_kernel(void);
bool perf_has_hardware_counters(void);
// An event that does nothing. While one is open, the kernel opens others quickly. -1 on failure.
int perf_open_idle_event(void);
// The records that found a buffer full. 0 before Linux 6.0.
uint64_t perf_count_lost(const struct perf *perf);
void perf_enable(struct perf *perf, bool on);

// Appends a struct pollfd for each buffer, which wakes when that is a quarter full.
void perf_list_descriptors(const struct perf *perf, GArray *descriptors);
void perf_read(struct perf *perf, struct batch *batch);

struct perf_sample perf_sample_of(const struct perf_event_header *record);

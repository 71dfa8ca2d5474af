// What read= triggers read. No descriptor outlives the call that opened it.
#pragma once

#include "abi/samples.h"
#include "libmcount/system.h"

#define PMU_EVENT_COUNT 6

// A thread's performance counters. Each lives on in its mapped page. All zeros at first.
struct pmu_counters {
	const struct perf_event_mmap_page *pages[PMU_EVENT_COUNT];
	uint32_t tid;   // they count this thread
	uint32_t forks; // a forked child has none of the pages
	uint8_t tried;  // a bit for each
};

// False if that cannot be read here.
bool reading_take(enum reading_kind kind, uint64_t values[3]);

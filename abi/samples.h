// read= triggers and -W watch points: what libmcount looks at as a call begins and ends.
#pragma once

#include <stdint.h>

// X(name, as read= takes it, its event at an entry, its event at an exit). The ids are uftrace's.
#define READINGS(X)                                         \
	X(READING_STATM, "proc/statm", 100001, 100003)      \
	X(READING_PAGE_FAULT, "page-fault", 100002, 100004) \
	X(READING_PMU_CYCLE, "pmu-cycle", 100005, 100006)   \
	X(READING_PMU_CACHE, "pmu-cache", 100007, 100008)   \
	X(READING_PMU_BRANCH, "pmu-branch", 100009, 100010)

// Its rule flag is RULE_FIRST_READ shifted by this.
enum reading_kind {
#define X(name, text, at_entry, at_exit) name,
	READINGS(X)
#undef X
	READING_KIND_COUNT
};

// The payload of RING_READING. The recorder makes the events, and works out the difference at the exit.
struct ring_reading {
	uint64_t call; // tells the thread's open calls apart
	uint32_t kind;
	uint32_t is_exit;
	uint64_t values[3];
};

enum watch_flag {
	WATCH_CPU = 1 << 0,
	WATCH_VARIABLES = 1 << 1, // those whose sites have SITE_WATCHED
};

#define MAX_WATCHED_VARIABLES 32
#define EVENT_WATCH_CPU 100011      // int32_t
#define EVENT_WATCH_VARIABLE 100012 // its uint64_t address, then its bytes

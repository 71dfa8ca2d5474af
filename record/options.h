// What `record` and `live` were asked to do. The rows are in cmds/options/record.c.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

// X(name, as --clock takes it, the kernel's clock)
#define RECORD_CLOCKS(X)                                     \
	X(RECORD_CLOCK_MONO, "mono", CLOCK_MONOTONIC)        \
	X(RECORD_CLOCK_RAW, "mono_raw", CLOCK_MONOTONIC_RAW) \
	X(RECORD_CLOCK_BOOT, "boot", CLOCK_BOOTTIME)         \
	X(RECORD_CLOCK_REALTIME, "realtime", CLOCK_REALTIME) \
	X(RECORD_CLOCK_COARSE, "coarse", CLOCK_MONOTONIC)

enum record_clock {
#define X(name, text, id) name,
	RECORD_CLOCKS(X)
#undef X
};

enum python_choice {
	PYTHON_AUTO,
	PYTHON_YES,
	PYTHON_NO,
};

struct record_options {
	GPtrArray *patches; // -P and -U together, because the later one wins. A -U item starts with '!'
	GPtrArray *events;  // -E
	GPtrArray *signals; // --signal
	const char *library_path;
	uint64_t buffer_size;
	uint64_t max_size;
	uint64_t ring_size;
	uint64_t duration; // ns; 0 for no limit
	uint32_t pid;
	uint32_t max_stack; // 0 for no limit
	uint32_t thread_count;
	uint32_t realtime_priority;
	enum record_clock clock;
	enum python_choice python;
	bool lists_events;
	bool force;
	bool throttle;
	bool attaches_children;
	bool nest_libcall;
	bool estimate_return;
	bool keep_pid;
	bool no_randomize;
	bool no_pltbind;
	bool nop;
	bool shows_time;
	bool keeps_data;
	bool shows_report;
};

// What the user asked to keep, as typed. All zeros keeps everything. Each GPtrArray holds strings in
// command-line order and may be NULL; a string may hold several items, separated by ';'.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "utils/pattern.h"

enum kernel_view {
	KERNEL_VIEW_INSIDE,
	KERNEL_VIEW_FULL,
	KERNEL_VIEW_ONLY,
};

// While recording, the items with "@kernel" and the others are judged apart.
enum item_scope {
	SCOPE_ALL,
	SCOPE_PROGRAM,
	SCOPE_KERNEL,
};

struct filter_options {
	// -F and -N together, because the later one wins. Each item of a -N has a '!' in front.
	GPtrArray *filters;
	GPtrArray *callers;         // -C
	GPtrArray *hidden;          // -H
	GPtrArray *locations;       // -L
	GPtrArray *triggers;        // -T
	GPtrArray *tids;            // --tid: numbers, separated by ',' or ';'
	const char *range;          // -r, or NULL
	uint64_t threshold;         // -t, in ns
	bool has_threshold;         // -t was given, so the recording's default.opts does not apply
	uint32_t depth;             // -D; 0 for no limit
	uint32_t min_size;          // -Z
	enum pattern_syntax syntax; // --match
	bool starts_off;            // --trace=off, --disable
	bool no_libcall;
	bool no_event;
	bool no_sched;
	bool no_sched_preempt;
	bool event_full;
	enum kernel_view kernel_view;
	// The recorder ran these options, as in `live`: reading applies only what recording cannot.
	bool was_recorded;
	enum item_scope scope;
};

// Steps are what both data formats decode to, what the filter passes on, and what the walk turns
// into events. Outside trace/, only the inline part of walk_next() needs them.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum event_flag {
	// ENTER and its LEAVE: the call began out of sight (before a fork, an attach, a range or
	// trace_on). replay prints no opening line (but see trace_is_excerpt()), and graph counts no call.
	EVENT_INHERITED = 1 << 0,
	EVENT_UNCOUNTED = 1 << 1,  // LEAVE: adds time, but no call and no duration sample
	EVENT_UNSEEN = 1 << 2,     // LEAVE: the call ended out of sight; replay prints no closing line
	EVENT_UNFINISHED = 1 << 3, // LEAVE: still open when the task's data ended. Always UNSEEN too
	EVENT_UNWOUND = 1 << 4,    // LEAVE: by longjmp, an exception or cancellation
	EVENT_INFERRED = 1 << 5,   // LEAVE: the time is an estimate
};

enum step_kind {
	STEP_LEAVE,
	STEP_ENTER, // `value` is the function
	STEP_END,   // of a batch

	// From here on `value` is a size, and that many bytes follow, padded to whole steps.
	STEP_FIRST_PAYLOAD,
	STEP_ARGUMENTS = STEP_FIRST_PAYLOAD, // these four belong to the next ENTER or LEAVE
	STEP_RETVAL,
	STEP_CALLSITE,  // uint64_t
	STEP_BACKTRACE, // uint32_t[]: function ids
	STEP_SUSPEND,   // op_fiber
	STEP_RESUME,    // op_fiber, and maybe frame_record[]
	STEP_LOST,      // uint64_t
	STEP_NOTICE,    // uint32_t id, then its fields
	STEP_COUNT,     // op_count
	STEP_HIDDEN,    // uint64_t: time that a filter left out or that was not seen
};

struct step {
	uint64_t time;
	uint32_t value;
	uint16_t kind;
	uint16_t flags; // enum event_flag
};

// With its payload, in steps.
static inline size_t step_length(const struct step *step)
{
	if (step->kind < STEP_FIRST_PAYLOAD)
		return 1;
	return 1 + (step->value + sizeof(*step) - 1) / sizeof(*step);
}

static inline const void *step_payload(const struct step *step)
{
	return step + 1;
}

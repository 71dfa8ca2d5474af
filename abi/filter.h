// The one filter step. libmcount runs it while recording and the walk runs it while reading, so a
// filter means the same at both times. Patterns never get here: the front end has already turned
// them into one rule for each function.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "abi/samples.h"

#define FILTER_UNLIMITED_DEPTH UINT32_MAX

enum rule_flag {
	RULE_FILTER = 1 << 0,      // -F
	RULE_NOTRACE = 1 << 1,     // -N
	RULE_HIDE = 1 << 2,        // -H, -L, --no-libcall: drops this call alone
	RULE_DEPTH = 1 << 3,       // depth=
	RULE_SIZE = 1 << 4,        // size=
	RULE_TIME = 1 << 5,        // time=
	RULE_TRACE = 1 << 6,       // trace: kept whatever its duration
	RULE_CALLER = 1 << 7,      // -C
	RULE_TRACE_ON = 1 << 8,    // trace_on
	RULE_TRACE_OFF = 1 << 9,   // trace_off
	RULE_FINISH = 1 << 10,     // finish
	RULE_CALLSITE = 1 << 11,   // callsite
	RULE_RECOVER = 1 << 12,    // recover
	RULE_BACKTRACE = 1 << 13,  // backtrace
	RULE_SNAPSHOT = 1 << 14,   // snapshot=
	RULE_OUTSIDE = 1 << 15,    // -L leaves it out: hidden, and its triggers do not fire
	RULE_WATCH = 1 << 16,      // -W
	RULE_FIRST_READ = 1 << 17, // read=: a bit for each enum reading_kind
};

#define RULES_THAT_READ (((1U << READING_KIND_COUNT) - 1) * RULE_FIRST_READ)
#define RULES_THAT_SAMPLE (RULE_WATCH | RULES_THAT_READ)

enum condition_operator {
	CONDITION_EQ,
	CONDITION_NE,
	CONDITION_LT,
	CONDITION_LE,
	CONDITION_GT,
	CONDITION_GE,
	CONDITION_AND,
};

// if:argN OP INT
struct filter_condition {
	int64_t value;
	uint8_t argument; // from 1; 0 means no condition
	uint8_t comparison;
	uint8_t bits;
	bool is_unsigned;
	bool may_be_int; // no width was given, so a small negative int counts as one, as it is shown
};

struct filter_rule {
	uint32_t flags;
	uint32_t function_size;
	uint32_t depth;
	uint32_t min_size;
	uint64_t threshold;          // ns
	uint64_t snapshot_threshold; // ns
	struct filter_condition condition;
};

// What holds for the whole trace.
struct filter_settings {
	uint32_t depth;    // -D
	uint32_t min_size; // -Z
	bool opt_in;       // some -F matched: calls outside every -F call are dropped
};

// What a call hands down to its callees. One word, because every frame holds one.
struct filter_state {
	uint32_t depth_left;
	uint32_t min_size : 30;
	uint32_t inside_filter : 1;
	uint32_t inside_notrace : 1;
};

enum filter_verdict {
	VERDICT_SHOW = 1 << 0,
	VERDICT_FIRE = 1 << 1, // the rule's triggers take effect
};

static inline struct filter_state filter_root_state(const struct filter_settings *settings)
{
	return (struct filter_state){ .depth_left = settings->depth, .min_size = settings->min_size };
}

static inline bool filter_condition_holds(const struct filter_condition *condition, uint64_t argument)
{
	if (condition->may_be_int && argument > 0xffff0000 && argument <= UINT32_MAX)
		argument = (uint64_t)(int32_t)argument;
	unsigned unused_bits = 64 - condition->bits;
	uint64_t left = condition->is_unsigned
				? argument << unused_bits >> unused_bits
				: (uint64_t)((int64_t)(argument << unused_bits) >> unused_bits);
	uint64_t right = (uint64_t)condition->value;
	bool less = condition->is_unsigned ? left < right : (int64_t)left < (int64_t)right;

	switch (condition->comparison) {
	case CONDITION_EQ:
		return left == right;
	case CONDITION_NE:
		return left != right;
	case CONDITION_LT:
		return less;
	case CONDITION_LE:
		return less || left == right;
	case CONDITION_GT:
		return !less && left != right;
	case CONDITION_GE:
		return !less;
	default:
		return (left & right) != 0;
	}
}

// True if a call with no rule of its own is dropped here and changes nothing for its callees.
static inline bool filter_is_closed(const struct filter_settings *settings, struct filter_state state)
{
	return state.inside_notrace || !state.depth_left || (settings->opt_in && !state.inside_filter);
}

// Judges a call at its entry. `state` is the caller's on the way in and this call's on the way out.
// `condition_holds` is true for a rule without a condition.
static inline unsigned filter_enter(const struct filter_settings *settings, const struct filter_rule *rule,
				    bool condition_holds, struct filter_state *state)
{
	if (state->inside_notrace)
		return 0;
	if ((rule->flags & RULE_NOTRACE) && condition_holds) {
		state->inside_notrace = true;
		return 0;
	}
	if ((rule->flags & RULE_FILTER) && condition_holds) {
		state->inside_filter = true;
		state->depth_left = settings->depth;
	} else if (settings->opt_in && !state->inside_filter) {
		return 0;
	}
	if (rule->flags & RULE_OUTSIDE)
		return 0;

	if (rule->flags & RULE_DEPTH)
		state->depth_left = rule->depth;
	if (rule->flags & RULE_SIZE)
		state->min_size = rule->min_size;
	if (!state->depth_left || (rule->flags & RULE_HIDE) || rule->function_size < state->min_size)
		return VERDICT_FIRE;
	state->depth_left--;
	return VERDICT_FIRE | VERDICT_SHOW;
}

// The -t that applies to a shown call and its callees, given its caller's.
static inline uint64_t filter_threshold(const struct filter_rule *rule, uint64_t inherited)
{
	return rule->flags & RULE_TIME ? rule->threshold : inherited;
}

// Judges a shown call at its exit. A call with a kept callee is kept whatever this says.
static inline bool filter_leave(const struct filter_rule *rule, bool callers_only, uint64_t threshold,
				uint64_t duration)
{
	if (rule->flags & RULE_TRACE)
		return true;
	return duration >= threshold && (!callers_only || (rule->flags & RULE_CALLER));
}

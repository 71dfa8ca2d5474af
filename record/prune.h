// -t and -C while recording. Whether a call is kept is known only at its exit, so its entry is held
// back until then, or until one of its callees is kept.
#pragma once

#include "record/chunk.h"

struct prune_settings {
	const struct filter_rule *(*rule_of)(void *context, uint32_t function); // never NULL
	void *context;
	uint64_t threshold;
	bool callers_only;
	bool has_rules;   // that matter here
	uint32_t version; // from 1; changes with the threshold or the rules
	// For a call that is past its rule's snapshot= time.
	void (*on_slow_call)(void *context, uint32_t function, uint64_t duration);
	void *slow_call_context;
};

// One for each task.
struct pruner;

struct pruner *pruner_create(const struct prune_settings *settings);
void pruner_destroy(struct pruner *pruner);

// An entry or an exit.
void pruner_add(struct pruner *pruner, struct packer *packer, uint64_t time, uint32_t code);
// Plain ones, from a ring, no earlier than `*last_time`. Gives their number.
size_t pruner_add_words(struct pruner *pruner, struct packer *packer, const uint64_t *words, size_t count,
			const struct clock_line *line, uint64_t *last_time);
// Values, which share the fate of the entry or exit that follows.
void pruner_add_values(struct pruner *pruner, enum op op, const void *payload, size_t size);
// An OP_EVENT, which shares the fate of the call that it is in.
void pruner_add_event(struct pruner *pruner, struct packer *packer, uint64_t time, const void *payload,
		      size_t size);
// Writes every entry that is held back, as before any other kind of event.
void pruner_release(struct pruner *pruner, struct packer *packer);
// Takes over the stack after a change that was no entry or exit.
void pruner_follow(struct pruner *pruner, const struct frames *stack);

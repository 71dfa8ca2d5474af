// Packs one task's events into chunks.
#pragma once

#include "record/clock.h"
#include "record/store.h"

struct frames {
	struct frame_record *items;
	uint32_t count, capacity;
};

// What carries over from one of a task's chunks to the next.
struct chunk_history {
	uint32_t task;
	uint32_t sequence;
	uint64_t last_time;
	struct frames stack;
	struct frames stack_at_start; // of the chunk in hand
	GHashTable *fibers;           // id -> struct suspended_fiber
};

static inline bool is_exit_op(uint32_t op)
{
	return op <= OP_INFERRED;
}

static inline bool is_value_op(uint32_t op)
{
	return op >= OP_ARGUMENTS && op <= OP_CALLSITE;
}

// An exit that was only inferred came at some point since the previous event.
static inline uint64_t exit_time(uint32_t op, uint64_t previous, uint64_t noticed)
{
	return op == OP_INFERRED ? previous + (noticed - previous) / 2 : noticed;
}

void chunk_history_clear(struct chunk_history *history);

// The columns of the chunk in hand. One for each thread that packs.
struct packer;

struct packer *packer_create(struct store *store);
void packer_destroy(struct packer *packer);
// Chooses the size of the chunks, for this many threads at once.
void packer_plan_for(struct packer *packer, uint32_t thread_count);

// Stores the chunk in hand, if there is one, and goes on with this task; NULL for none.
void packer_switch(struct packer *packer, struct chunk_history *history);

// Adds entries, exits, values and events straight from a ring. Gives the number of words: it stops at any
// other.
size_t packer_add_words(struct packer *packer, const uint64_t *words, size_t count,
			const struct clock_line *line);
// An entry, or an op without a payload.
void packer_add(struct packer *packer, uint64_t time, uint32_t code);
void packer_add_payload(struct packer *packer, uint64_t time, enum op op, const void *payload, size_t size);

// At the time of the task's last event.
void packer_add_count(struct packer *packer, struct chunk_history *history, const struct op_count *count);

void packer_suspend(struct packer *packer, uint64_t time, uint32_t fiber);
// `functions` (uint32_t) are the fiber's frames if they may be new to this task, and otherwise empty.
void packer_resume(struct packer *packer, uint64_t time, uint32_t fiber, const GArray *functions);
void packer_restack(struct packer *packer, uint64_t time, uint32_t keep, const GArray *functions);

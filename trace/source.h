// A source gives one task's steps, a batch at a time. Each data format has one, and others wrap it
// to add the kernel's events or to filter.
#pragma once

#include <string.h>

#include "trace/step.h"
#include "trace/store.h"

struct steps {
	struct step *items;
	size_t count, capacity;
};

enum source_state {
	SOURCE_MORE,
	SOURCE_STARVED, // the recorder may still add to it
	SOURCE_ENDED,
};

struct source {
	// Appends to `out`, perhaps nothing.
	enum source_state (*read)(struct source *source, struct steps *out);
	void (*destroy)(struct source *source);
	uint64_t time; // of the latest record
	int64_t depth; // after it; only the two formats' own sources keep this
};

// What the sources of one walk share.
struct reading {
	struct trace *trace;
	size_t batch_size;  // in steps; smaller when there are many tasks
	uint64_t seek_time; // a source may leave out what ended before this
	uint64_t bytes_done;
	bool follows;
	bool skips_values;
	bool consumes;
	struct chunk_cache *chunks;
};

static inline void source_destroy(struct source *source)
{
	if (source)
		source->destroy(source);
}
DEFINE_SCOPED(source, source_destroy)

// Room for `count` more steps, which the caller then adds to steps->count.
static inline struct step *steps_reserve(struct steps *steps, size_t count)
{
	if (G_UNLIKELY(steps->capacity - steps->count <= count)) {
		steps->capacity = steps->count + count + steps->count / 2 + 16;
		steps->items = g_renew(struct step, steps->items, steps->capacity);
	}
	return steps->items + steps->count;
}

static inline void steps_add(struct steps *steps, struct step step)
{
	*steps_reserve(steps, 1) = step;
	steps->count++;
}

static inline void steps_add_enter(struct steps *steps, uint64_t time, uint32_t function, unsigned flags)
{
	steps_add(steps, (struct step){ time, function, STEP_ENTER, flags });
}

static inline void steps_add_leaves(struct steps *steps, uint64_t time, size_t count, unsigned flags)
{
	while (count--)
		steps_add(steps, (struct step){ time, 0, STEP_LEAVE, flags });
}

// Returns the payload, for the caller to fill.
static inline void *steps_add_blank(struct steps *steps, uint64_t time, enum step_kind kind, uint32_t size)
{
	struct step head = { time, size, kind, 0 };
	struct step *step = steps_reserve(steps, step_length(&head));
	*step = head;
	steps->count += step_length(&head);
	return step + 1;
}

static inline void steps_add_payload(struct steps *steps, uint64_t time, enum step_kind kind,
				     const void *payload, uint32_t size)
{
	memcpy(steps_add_blank(steps, time, kind, size), payload, size);
}

static inline void steps_add_notice(struct steps *steps, uint64_t time, uint32_t id, const void *fields,
				    uint32_t size)
{
	uint8_t *payload = steps_add_blank(steps, time, STEP_NOTICE, sizeof(id) + size);
	memcpy(payload, &id, sizeof(id));
	if (size)
		memcpy(payload + sizeof(id), fields, size);
}

static inline void steps_append(struct steps *steps, const struct step *first, size_t count)
{
	if (count)
		memcpy(steps_reserve(steps, count), first, count * sizeof(*first));
	steps->count += count;
}

static inline bool step_is_attachment(const struct step *step)
{
	return step->kind >= STEP_ARGUMENTS && step->kind <= STEP_BACKTRACE;
}

// Copies a payload of fixed size; what it lacks is zero.
#define step_read(step, object)                                          \
	memcpy(memset(object, 0, sizeof(*(object))), step_payload(step), \
	       MIN((step)->value, sizeof(*(object))))

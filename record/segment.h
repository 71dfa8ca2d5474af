// The recorder's side of the shared memory. Traced processes can write to all of it, so the recorder
// keeps its own copy of the settings and checks whatever it reads back.
#pragma once

#include "abi/ring.h"
#include "abi/session.h"
#include "utils/error.h"

struct segment {
	struct session *session;
	struct session_settings settings;
	bool has_finished; // by our choice, and not by a trigger
};

// Sets the size and the id. The calling thread must live as long as the recording.
struct error *segment_create(const struct session_settings *settings, struct segment **ret);
void segment_destroy(struct segment *segment);

// NULL unless the whole range is in the segment, past the header.
void *segment_at(const struct segment *segment, uint64_t offset, uint64_t size);
size_t segment_ring_size(const struct segment *segment, uint32_t slot);
bool segment_has_other_users(const struct segment *segment);

// Read the doorbell, look for work, and then sleep unless it has rung since.
uint32_t segment_doorbell(const struct segment *segment);
void segment_sleep(struct segment *segment, uint32_t doorbell, uint64_t nanoseconds);
void segment_ring_doorbell(struct segment *segment); // safe in a signal handler
void wake_waiters(uint32_t *word);

// Makes every traced thread look at the session again before its next event.
void segment_call_attention(struct segment *segment);
// Stops the recording in every process.
void segment_finish(struct segment *segment);
// Lets another user's process join.
struct error *segment_give_to(struct segment *segment, uint32_t user);

static inline void segment_count_loss(struct segment *segment, enum loss loss)
{
	__atomic_fetch_add(&segment->session->losses[loss], 1, __ATOMIC_RELAXED);
}

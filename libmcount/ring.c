#include "libmcount/ring.h"

#include "libmcount/clock.h"
#include "libmcount/memory.h"

// The thread wakes the recorder each time that it has filled this share of its ring.
#define RING_PARTS 4
// A record, and the OP_WAIT that may come before it.
#define RING_MARGIN (RING_RECORD_WORDS + 4)

static struct ring *map_slot(struct ring_slot *slot)
{
	struct session *session = recorder.session;
	size_t size =
		page_round_up(sizeof(struct ring) +
			      ring_words_of(&session->settings, slot - session->rings) * sizeof(uint64_t));
	if (!slot->offset)
		slot->offset = session_allocate(session, size);
	return slot->offset ? recorder_map(slot->offset, size) : NULL;
}

struct ring *ring_claim(void)
{
	struct session *session = recorder.session;
	for (uint32_t index = 0; index < MAX_RINGS; index++) {
		struct ring_slot *slot = &session->rings[index];
		uint32_t state = SLOT_FREE;
		if (slot->state != SLOT_FREE ||
		    !__atomic_compare_exchange_n(&slot->state, &state, SLOT_CLAIMED, false, __ATOMIC_ACQUIRE,
						 __ATOMIC_RELAXED))
			continue;

		uint32_t count = session->ring_count;
		while (count <= index &&
		       !__atomic_compare_exchange_n(&session->ring_count, &count, index + 1, false,
						    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
			continue;
		struct ring *ring = map_slot(slot);
		if (ring)
			ring->slot = index;
		slot->pid = recorder_visible_pid();
		__atomic_store_n(&slot->state, ring ? SLOT_READY : SLOT_FREE, __ATOMIC_SEQ_CST);
		return ring;
	}
	return NULL;
}

static void set_head(struct ring *ring, uint32_t head)
{
	__atomic_store_n(&ring->state, state_of(head, state_top(ring->state)), __ATOMIC_RELEASE);
}

// The position up to which the thread may write now. It may start the ring over to get there.
static uint32_t free_end(struct ring *ring, uint32_t tail)
{
	uint32_t head = state_head(ring->state),
		 size = ring_words_of(&recorder.session->settings, ring->slot);
	if (head < tail)
		return tail - 1;
	if (head + RING_MARGIN < size - 1 || tail <= RING_MARGIN + 1)
		return size - 1;
	ring->end = head;
	set_head(ring, 0);
	return tail - 1;
}

static void write_record(struct ring *ring, uint32_t op, const void *payload, uint32_t size)
{
	uint32_t head = state_head(ring->state);
	ring->words[head++] = clock_stamp() | op;
	if (op >= OP_FIRST_PAYLOAD) {
		ring->words[head++] = size;
		memcpy(&ring->words[head], payload, size);
		head += payload_words(size);
	}
	set_head(ring, head);
}

void ring_make_room(void)
{
	struct ring *ring = *local.stubs.ring;
	struct thread *thread = local.thread;
	if (state_head(ring->state) < thread->limit)
		return;
	if (thread->limit)
		recorder_wake();

	uint64_t wait_start = 0;
	uint32_t end;
	for (;;) {
		uint32_t tail = __atomic_load_n(&ring->tail, __ATOMIC_ACQUIRE);
		end = free_end(ring, tail);
		if (state_head(ring->state) + RING_MARGIN < end)
			break;
		wait_start = wait_start ? wait_start : clock_stamp() | OP_WAIT;
		__atomic_store_n(&ring->is_waiting, true, __ATOMIC_SEQ_CST);
		recorder_wake();
		// With the recorder gone, nobody will read what this overwrites.
		if (!recorder_wait(&ring->tail, tail))
			ring->tail = state_head(ring->state);
	}
	if (wait_start && !thread->is_paused)
		write_record(ring, OP_WAIT, &wait_start, sizeof(wait_start));

	uint32_t part_end =
		state_head(ring->state) + ring_words_of(&recorder.session->settings, ring->slot) / RING_PARTS;
	end -= RING_RECORD_WORDS;
	thread->limit = part_end < end ? part_end : end;
}

void ring_put(uint32_t op, const void *payload, uint32_t size)
{
	ring_make_room();
	write_record(*local.stubs.ring, op, payload, size);
}

void ring_set_top(struct frame *top)
{
	struct ring *ring = *local.stubs.ring;
	__atomic_store_n(&ring->state, state_of(state_head(ring->state), top), __ATOMIC_RELEASE);
	local.top = top;
	local.stubs.muted_below = 0;
}

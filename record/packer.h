// The columns of the chunk in hand, for the two files that fill them.
#pragma once

#include "record/chunk.h"

// A chunk ends at any of these. Values stay with their entry or exit, so there is room for a few more.
#define CHUNK_EVENTS (1U << 17)
#define MIN_CHUNK_EVENTS 256
// A reader that goes in time order holds a chunk of each thread.
#define EVENTS_OF_ALL_THREADS (1U << 23)
#define MIN_SHARED_CHUNK_EVENTS 2048
#define RING_BYTES_PER_CHUNK_EVENT 32
#define CHUNK_SPARE 16
#define PAYLOAD_BYTES_PER_EVENT 8
#define MAX_OP (UINT16_MAX - CHUNK_SPARE)
#define MAX_LEB_SIZE 10

struct packer {
	struct store *store;
	struct block_builder *builder;
	struct chunk_history *history;
	struct block_header header;
	uint32_t count, max_count;
	uint32_t lowest_depth;
	bool holds_values; // the last op belongs to the next

	uint16_t *op_of; // by function id; 0 if it is not in the dictionary
	uint32_t dictionary[UINT16_MAX + 1];
	uint32_t next_op;
	uint16_t ops[CHUNK_EVENTS + CHUNK_SPARE];
	uint8_t deltas[CHUNK_EVENTS + CHUNK_SPARE];
	uint8_t wide[(CHUNK_EVENTS + CHUNK_SPARE) * MAX_LEB_SIZE];
	size_t wide_size;
	GByteArray *payloads;
	GByteArray *scratch;
};

void frames_reserve(struct frames *frames, size_t count);
// Makes room for an event at this time. The stack may change only after this.
void packer_make_room(struct packer *packer, uint64_t time);

static inline size_t put_leb(uint8_t *out, uint64_t value)
{
	size_t size = 0;
	for (; value >= 0x80; value >>= 7)
		out[size++] = value | 0x80;
	out[size++] = value;
	return size;
}

static inline uint8_t narrow_delta(struct packer *packer, uint64_t delta)
{
	if (G_LIKELY(delta < DELTA_WIDE))
		return delta;
	packer->wide_size += put_leb(packer->wide + packer->wide_size, delta);
	return DELTA_WIDE;
}

static inline uint16_t add_to_dictionary(struct packer *packer, uint32_t function)
{
	packer->dictionary[packer->next_op] = function;
	return packer->op_of[function] = packer->next_op++;
}

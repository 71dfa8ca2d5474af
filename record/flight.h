// --ring: keeps each thread's newest chunks in memory, to be saved on demand. Not for several threads at
// once.
#pragma once

#include "trace/write/block.h"

struct flight;

struct flight *flight_create(uint64_t bytes_per_thread);
void flight_destroy(struct flight *flight);

void flight_begin_thread(struct flight *flight, uint32_t task, uint32_t tid);
void flight_end_thread(struct flight *flight, uint32_t task);
// Any block but a chunk is kept for good.
void flight_add(struct flight *flight, const struct block_header *block, bool is_chunk);
// While it is held, nothing is forgotten.
void flight_hold(struct flight *flight, bool is_held);

void flight_for_each(const struct flight *flight, bool only_chunks,
		     void (*take)(void *context, const struct block_header *block), void *context);
uint64_t flight_forgotten_calls(const struct flight *flight);

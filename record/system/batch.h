// Records from all the kernel's buffers, put in time order. Each starts with a perf_event_header.
#pragma once

#include <glib.h>
#include <linux/perf_event.h>
#include <stdint.h>

struct moment {
	uint64_t time;
	uint32_t tid;
	uint16_t cpu;
};

struct batch;

struct batch *batch_create(void);
void batch_destroy(struct batch *batch);

// Gives room for a record of `size` bytes, a multiple of 8.
void *batch_add(struct batch *batch, struct moment moment, uint16_t size);
// Visits and removes the records up to `horizon`. Later ones wait, since another buffer may hold earlier.
void batch_drain(struct batch *batch, uint64_t horizon,
		 void (*visit)(void *context, struct moment moment, const struct perf_event_header *record),
		 void *context);

// Turns what libmcount reads for read= triggers into events.
#pragma once

#include <stddef.h>

#include "abi/samples.h"

// Warns if the rules ask for counters that are not there.
void readings_check(uint32_t rule_flags);

// The readings at the entries of one task's open calls. NULL is empty.
struct readings;
void readings_destroy(struct readings *readings);

struct __attribute__((packed)) reading_event {
	uint32_t id;
	uint64_t values[3];
};

// Gives the size of the OP_EVENT that `payload`, a struct ring_reading, becomes; 0 if there is none.
size_t readings_add(struct readings **readings, const void *payload, struct reading_event *event);

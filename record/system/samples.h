// The recorder's side of read= triggers and -W watch points.
#pragma once

#include "abi/samples.h"
#include "record/job.h"
#include "symbols/elf_file.h"
#include "trace/rules.h"

// Checks -W against the program and gives enum watch_flag. Warns if read= asks for counters that are not
// there.
struct error *samples_check(const struct job *job, const struct rules *rules, struct elf_file *program,
			    uint8_t *watches);
bool samples_watch_variable(const struct job *job, const char *symbol, uint32_t size);

// The readings at the entries of one task's open calls. NULL is empty.
struct readings;
void readings_destroy(struct readings *readings);

struct __attribute__((packed)) reading_event {
	uint32_t id;
	uint64_t values[3];
};

// Gives the size of the OP_EVENT that `payload`, a struct ring_reading, becomes; 0 if there is none.
size_t readings_add(struct readings **readings, const void *payload, struct reading_event *event);

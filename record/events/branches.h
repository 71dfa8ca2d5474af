// The branch profiler's counters. A file's branches make one block of them; each ring has its own copy of
// the block, which goes on counting for whichever thread has the ring next.
#pragma once

#include "abi/probe.h"
#include "record/events/sites.h"
#include "record/segment.h"
#include "record/store.h"

struct branches;

struct branches *branches_create(struct segment *segment);
void branches_destroy(struct branches *branches);

// Numbers the branches among a file's sites, once for each array. NULL if there are none, or too many files.
const struct branch_block *branches_of(struct branches *branches, const GArray *sites);
void branch_block_recipe(const struct branch_block *block, guint site_index, struct probe_recipe *ret);

// For REQUEST_COUNTERS. Gives the offset, or 0.
uint64_t branches_find_counters(struct branches *branches, uint64_t argument, uint64_t *size);
// Writes the sums so far.
void branches_store(const struct branches *branches, struct store *store);
// The same, and says so if the recording had no room for them.
void branches_finish(const struct branches *branches, struct store *store);

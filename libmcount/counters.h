// The counters of profiled branches. A block of them belongs to one ring, and so to one thread at a time:
// adding needs no lock, and the counts are in shared memory whatever becomes of the process.
#pragma once

#include <stdint.h>

// For a stub that found no block.
void counters_add(uint32_t block, uint32_t counter);

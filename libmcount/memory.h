// libmcount's own memory, and the lock on all that its threads share.
#pragma once

#include "libmcount/system.h"

// Needs signals blocked. A forked child finds the lock free.
void lock_take(void);
bool lock_is_free(void);
void lock_drop(const int *unused);
#define LOCK_IN_SCOPE() __attribute__((cleanup(lock_drop), unused)) const int lock_holder = (lock_take(), 0)

// These need the lock. Blocks are aligned to 32 bytes, not cleared, and never unmapped, so a hook
// that was interrupted may still read one that has been freed. NULL means out of memory.
void *memory_allocate(size_t size);
void memory_free(void *block, size_t size);
// A word that is 0 now, and again in every forked child.
void *memory_allocate_fork_cell(void);

bool memory_start(void);
// True once in each forked child. Needs the lock.
bool memory_take_fork_notice(void);

void *memory_map(uintptr_t address, size_t size, int flags);
// A page of zeros, now and in every forked child.
void *memory_map_wiped_page(void);

void *memcpy(void *to, const void *from, size_t size);
void *memmove(void *to, const void *from, size_t size);
void *memset(void *to, int value, size_t size);
size_t text_length(const char *text);
// What follows `prefix` in `text`, or NULL.
const char *text_after(const char *text, const char *prefix);

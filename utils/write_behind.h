// Writes one full buffer on a second thread while the caller fills the next. Long text costs the
// kernel about as much as it costs to format.
#pragma once

#include "utils/sink.h"

#define WRITE_BEHIND_SIZE (1 << 20) // the least size of its buffers

struct write_behind;

struct write_behind *write_behind_create(struct sink *sink); // NULL if there is no thread to be had
void write_behind_destroy(struct write_behind *behind);      // accepts NULL

// Waits for the write in hand, and returns 0 or its errno. Until then the sink is in use.
int write_behind_wait(struct write_behind *behind);
// Takes the g_malloc'ed `buffer` and returns another. Only after write_behind_wait().
char *write_behind_swap(struct write_behind *behind, char *buffer, size_t size);

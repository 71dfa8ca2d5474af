// One line on stderr during long work. It shows only on a terminal, and only after half a second.
// Any thread may call these.
#pragma once

#include <stdint.h>

// Reads the clock, so call it once a chunk rather than once a call.
void progress_update(const char *activity, uint64_t done, uint64_t total);
// Erases the line, if it is there.
void progress_clear(void);
// Erases it for good: something else (output, a pager, curses) has taken the terminal.
void progress_disable(void);

// Stops tracing a process that forbids itself what the hooks need, since they would get it killed.
#pragma once

#include <stdbool.h>

// Looks at a system call that has just succeeded.
void sandbox_notice(long number, long first, long second, long third);
bool sandbox_allows_starting(void);
bool sandbox_forbids_tracing(void);

// Lines on stderr (or in --logfile) that do not end the command. Each starts with "uftrace: ", and
// control characters in it are escaped, so names from a trace are safe to pass.
#pragma once

#include "utils/error.h"

void log_note(const char *format, ...) PRINTF_LIKE(1);
// Shown under -v, or --debug-domain naming `domain`.
void log_debug(const char *domain, const char *format, ...) PRINTF_LIKE(2);

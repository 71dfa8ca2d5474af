// Lines on stderr (or in --logfile) that do not end the command. Each starts with "uftrace: ", and
// control characters in it are escaped, so names from a trace are safe to pass.
#pragma once

#include "utils/error.h"

void log_note(const char *format, ...) PRINTF_LIKE(1);
// Shown under -v, or --debug-domain naming `domain`.
void log_debug(const char *domain, const char *format, ...) PRINTF_LIKE(2);

// Until it is called with NULL, notes are added to `lines` instead, one a line. Gives the last
// `lines`.
GString *log_collect_notes(GString *lines);

// `domains` is "NAME[:LEVEL],..."; it and `path` may be NULL.
struct error *log_configure(unsigned verbosity, const char *domains, const char *path);
// Always on stderr. Unlike a note, the message may have several lines.
void log_fatal(const char *message);

// Files and directories that must not stay behind if Ctrl-C, SIGTERM or SIGHUP ends the process.
#pragma once

// A directory goes with its files, unless it holds another directory. Paths go in the order in which they
// were marked. `path` is borrowed until it is unmarked.
void scratch_mark(const char *path);
void scratch_unmark(const char *path);
// Removes it now, and unmarks it. Accepts NULL.
void scratch_remove(const char *path);

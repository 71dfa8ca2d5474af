// Where an output's bytes go: stdout, a pager, or a file that is replaced only once it is complete.
#pragma once

#include <stdbool.h>

#include "utils/error.h"

struct sink;

struct error *sink_open(const char *path, bool pager, struct sink **ret); // path: NULL for stdout
int sink_write(struct sink *sink, const char *bytes, size_t size);        // 0 or an errno
bool sink_is_terminal(const struct sink *sink);
struct error *sink_finish(struct sink *sink, int write_error);
void sink_destroy(struct sink *sink); // discards a file that was not finished

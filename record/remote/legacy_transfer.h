// Receives the files of a recording from the original uftrace's `record --host`.
#pragma once

#include "record/remote/wire.h"

// `path` is a new, empty directory. `max_size` is 0 for no limit.
struct error *legacy_transfer_receive(int socket, const char *path, uint64_t max_size);

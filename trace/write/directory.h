// Makes way for a new recording without harming anything else.
#pragma once

#include <stdbool.h>

#include "utils/error.h"

// Gives an empty directory at `path`, and in it BLOCKS_FILE, created and locked. An earlier recording is
// renamed to `path`.old. Anything else at `path`, or a recording in progress, is an error.
struct error *directory_prepare(const char *path, int *directory, int *blocks);
// Creates or empties a file that only the user may read. -1 and errno on failure.
int directory_create_file(int directory, const char *name);
// Removes a directory if it holds a recording and nothing else.
bool directory_remove_recording(const char *path);
// Whether the original uftrace's recordings have files with this name.
bool directory_is_legacy_file(const char *name);

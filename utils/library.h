// Libraries that are loaded only when they are used, so that start-up does not pay for them.
#pragma once

#include "utils/error.h"

// Fills `table` with the addresses of `names`, which ends with NULL. `package` is what to install.
struct error *library_bind(const char *library, const char *package, const char *const *names, void *table);

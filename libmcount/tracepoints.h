// LTTng-UST tracepoints. See also wrap_provider_added().
#pragma once

#include "abi/tracepoint.h"
#include "libmcount/system.h"

EXPORTED void uftrace_update_provider(const struct provider_update *update);
// Silences those that are still connected, without calling into LTTng.
void tracepoints_leave(void);

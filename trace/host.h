// Facts about this machine.
#pragma once

#include "trace/info.h"

// Sets INFO_DATE to now, INFO_CPU to INFO_KPTR_RESTRICT, and INFO_ARCHITECTURE.
void host_describe(struct info *info);

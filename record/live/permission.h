// Why a process cannot be taken over.
#pragma once

#include <stdint.h>

#include "utils/error.h"

// `cause` is the errno of the attempt.
struct error *permission_explain(uint32_t pid, int cause);
// NULL unless the process is out of reach in a way that can be seen beforehand.
struct error *permission_check(uint32_t pid);

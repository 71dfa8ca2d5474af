// Why a process cannot be taken over.
#pragma once

#include <stdint.h>

#include "utils/error.h"

// Opens its memory file, or gives -1 and errno. Only one uftrace at a time has it open, so this may wait for
// the worker of one that was killed.
int process_memory_open(uint32_t pid);
// `cause` is the errno of the attempt.
struct error *permission_explain(uint32_t pid, int cause);
// NULL unless the process is out of reach in a way that can be seen beforehand.
struct error *permission_check(uint32_t pid);

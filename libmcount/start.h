// How libmcount got into this process, so that it can follow an exec.
#pragma once

#include <stdbool.h>
#include <stdint.h>

const char *library_path(void);
const char *session_variable(void);

// Needs signals blocked.
bool join_recording(int segment_id, uintptr_t main_stack_top, uintptr_t vdso);

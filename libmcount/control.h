// Switching tracing on and off, and following the recorder's changes to the filters.
#pragma once

#include "libmcount/thread.h"

void control_start(void);
void control_stop(void);
bool control_is_on(void);
// For all threads of this process. Safe in a signal handler.
void control_switch(bool on);
void control_finish(void);
// Brings the running thread up to date. Needs signals blocked.
void control_follow(void);

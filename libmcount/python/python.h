// Tracing a Python interpreter's functions as well as the machine's.
#pragma once

#include "libmcount/system.h"

// Runs before the interpreter does, and calls none of its code. Does nothing in another program.
void python_start(void);
// Asks the recorder where the interpreter is. False if there is none to trace.
bool python_connect(void);
// For an interpreter that is running already. Needs its lock. Does nothing if the recording has ended since.
void python_begin_midway(void);
// The recording is over. Taking the hooks out needs the interpreter's lock, so each does that at its next
// call.
void python_leave(void);
bool python_is_traced(void);

// These begin and cease to follow calls, in Python 3.11 and in the later versions.
void profile_start(void);
void profile_stop_thread(void);
void monitoring_start(void);
void monitoring_stop(void);
// Python 3.11 is about to give the running thread's profile function to the program.
void profile_yield(void);

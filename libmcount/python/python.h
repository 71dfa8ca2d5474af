// Tracing a Python interpreter's functions as well as the machine's.
#pragma once

// Runs before the interpreter does, and calls none of its code. Does nothing in another program.
void python_start(void);

// These begin to follow calls, in Python 3.11 and in the later versions.
void profile_start(void);
void monitoring_start(void);
// Python 3.11 is about to give the running thread's profile function to the program.
void profile_yield(void);

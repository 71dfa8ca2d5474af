// Dies by sending itself SIGKILL; every call that two threads completed is in the trace.
// expect-calls: leaf=20000
#include <signal.h>

#define DIE raise(SIGKILL)
#include "death.h"

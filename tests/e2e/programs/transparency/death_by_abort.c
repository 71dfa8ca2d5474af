// Dies by abort; every call that two threads completed is in the trace.
// expect-calls: leaf=20000
#include <stdlib.h>

#define DIE abort()
#include "death.h"

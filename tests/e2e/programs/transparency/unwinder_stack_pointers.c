// expect-calls: outer=1 inner=1
// LuaJIT's personality routine finds its state at the stack pointer that the unwinder reports for a frame.
#include <stdint.h>
#include <stdio.h>
#include <unwind.h>

#include "traced.h"

static uintptr_t variable;

static _Unwind_Reason_Code print_distance(struct _Unwind_Context *context, void *function)
{
	if (_Unwind_GetRegionStart(context) == (uintptr_t)function)
		printf("%ld\n", (long)(variable - _Unwind_GetCFA(context)));
	return _URC_NO_REASON;
}

TRACED static int inner(void *caller)
{
	return _Unwind_Backtrace(print_distance, caller) + 1;
}

TRACED static int outer(void)
{
	volatile int result = 0;
	variable = (uintptr_t)&result;
	result = inner(outer);
	variable = 0;
	return result;
}

int main(void)
{
	return !outer();
}

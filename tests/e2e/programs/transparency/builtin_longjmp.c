// The compiler's own longjmp, which calls no library.
// expect-calls: descend=400 leaf=100
// compilers: gcc
#include <stdio.h>

#include "traced.h"

DEFINE_LEAF

static void *landing[5];

TRACED static int descend(int depth)
{
	volatile int here = depth;
	if (!depth)
		__builtin_longjmp(landing, 1);
	return descend(depth - 1) + here;
}

TRACED static int attempt(void)
{
	if (__builtin_setjmp(landing))
		return leaf(1);
	return descend(3);
}

int main(void)
{
	int sum = 0;
	for (int i = 0; i < 100; i++)
		sum += attempt();
	printf("sum %d\n", sum);
	return 0;
}

// GNU nested functions get their static chain in %r10 and can leave by a non-local goto.
// expect-calls: search=20 leaf=20210
// compilers: gcc
#include <stdio.h>

#include "traced.h"

// clang-tidy reads this file too, and clang has no nested functions.
#ifndef __clang__
DEFINE_LEAF

TRACED static int search(int limit)
{
	__label__ found;
	volatile int steps = 0;

	TRACED void step(void)
	{
		steps = leaf(steps);
		if (steps == limit)
			goto found;
	}

	for (;;)
		step();
found:
	return steps;
}

int main(void)
{
	int sum = 0;
	for (int round = 1; round <= 20; round++)
		sum += search(1000 + round);
	printf("sum %d\n", sum);
	return 0;
}
#endif

// longjmp out of deep recursion, alternating between an inner and an outer jmp_buf.
// expect-calls: descend=1100 guarded=100 leaf=100
#include <setjmp.h>
#include <stdio.h>

#include "traced.h"

static jmp_buf outer, inner;

DEFINE_LEAF

TRACED static int descend(int depth, jmp_buf *target)
{
	volatile int level = depth;
	if (level == 0 && target)
		longjmp(*target, 1);
	return level ? descend(depth - 1, target) + level : 0;
}

TRACED static int guarded(int round)
{
	if (setjmp(inner) == 0)
		descend(10, round % 2 ? &inner : &outer);
	return leaf(round);
}

int main(void)
{
	volatile int sum = 0;
	for (volatile int round = 0; round < 100; round++) {
		if (setjmp(outer) == 0)
			sum += guarded(round);
		else
			sum -= 2 * leaf(round);
	}
	printf("sum %d\n", sum);
	return 0;
}

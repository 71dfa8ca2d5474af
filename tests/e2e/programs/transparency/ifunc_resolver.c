// An instrumented ifunc resolver runs during relocation, before any constructor.
// expect-calls: scale_by_shift=10
#include <stdio.h>

#include "traced.h"

TRACED static int scale_by_shift(int x)
{
	volatile int value = x;
	return value << 3;
}

static int (*resolve_scale(void))(int)
{
	return scale_by_shift;
}

int scale(int x) __attribute__((ifunc("resolve_scale")));

int main(void)
{
	int sum = 0;
	for (int i = 0; i < 10; i++)
		sum += scale(i);
	printf("sum %d\n", sum);
	return 0;
}

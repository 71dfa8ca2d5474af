// Functions shorter than a five-byte jump, packed with no padding between them at -O2.
// expect-calls: nothing=10 zero=10 identity=10 leaf=10
// flags: -fno-align-functions
// compilers: gcc
#include <stdio.h>

#include "traced.h"

TRACED static void nothing(void)
{
}

TRACED static int zero(void)
{
	return 0;
}

TRACED static int identity(int x)
{
	return x;
}

DEFINE_LEAF

int main(void)
{
	int sum = 0;
	for (int i = 0; i < 10; i++) {
		nothing();
		sum += leaf(identity(i) + zero());
	}
	printf("sum %d\n", sum);
	return 0;
}

// Jump tables and computed gotos branch to addresses that no instruction names.
// expect-calls: apply=800 interpret=100
#include <stdio.h>

#include "traced.h"

TRACED static unsigned apply(unsigned operation, unsigned x)
{
	switch (operation % 8) {
	case 0:
		return x + 7;
	case 1:
		return x * 3;
	case 2:
		return x ^ 0x5a5a;
	case 3:
		return x >> 1;
	case 4:
		return ~x;
	case 5:
		return x * x + 1;
	case 6:
		return x % 100003;
	default:
		return x - 11;
	}
}

TRACED static unsigned interpret(const unsigned char *code, unsigned x)
{
	static const void *const handlers[] = { &&halt, &&increment, &&triple };
	goto *handlers[*code++];
increment:
	x++;
	goto *handlers[*code++];
triple:
	x *= 3;
	goto *handlers[*code++];
halt:
	return x;
}

int main(void)
{
	static const unsigned char code[] = { 1, 2, 2, 1, 0 };
	unsigned value = 1;
	for (unsigned i = 0; i < 800; i++)
		value = apply(i, value);
	for (unsigned i = 0; i < 100; i++)
		value = interpret(code, value);
	printf("value %u\n", value);
	return 0;
}

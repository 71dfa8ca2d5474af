// open() returns the lowest free descriptor, so the numbers a program gets are predictable.
// expect-calls: open_null=4
#include <fcntl.h>
#include <stdio.h>

#include "traced.h"

TRACED static int open_null(int flags)
{
	volatile int mode = flags;
	return open("/dev/null", mode);
}

int main(void)
{
	for (int i = 0; i < 4; i++)
		printf("descriptor %d\n", open_null(O_RDONLY));
	return 0;
}

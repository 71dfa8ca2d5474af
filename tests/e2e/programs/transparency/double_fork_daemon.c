// A double-forked daemon in its own session does its work after its ancestors have exited.
// expect-calls: leaf=100
#include <stdio.h>
#include <unistd.h>

#include "traced.h"

DEFINE_LEAF

int main(void)
{
	int ancestors[2];
	char byte;
	if (pipe(ancestors) != 0)
		return 1;
	if (fork() != 0)
		return 0;
	setsid();
	if (fork() != 0)
		_exit(0);
	alarm(15); // Outside the caller's process group, so it bounds its own life.
	close(ancestors[1]);
	if (read(ancestors[0], &byte, 1) != 0)
		return 1;
	usleep(50000);
	int served = 0;
	while (served < 100)
		served = leaf(served);
	printf("served %d\n", served);
	return 0;
}

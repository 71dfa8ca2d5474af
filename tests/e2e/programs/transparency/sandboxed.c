// The program locks its memory, forbids new executable pages, and gives up its root and its user.
// expect-calls: leaf=3 run=1
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "traced.h"

// Memory-deny-write-execute, from Linux 6.3.
#define SET_MDWE 65
#define NOBODY 65534

DEFINE_LEAF

TRACED static void *run(void *result)
{
	*(int *)result = leaf(leaf(1));
	return NULL;
}

int main(void)
{
	int result = 0;
	printf("%d\n", leaf(0));
	mlockall(MCL_CURRENT | MCL_ONFAULT);
	prctl(SET_MDWE, 1, 0, 0, 0);
	printf("%d\n", !chroot(".") + !setuid(NOBODY));
	pthread_t thread;
	pthread_create(&thread, NULL, run, &result);
	pthread_join(thread, NULL);
	printf("%d\n", result);
	return 0;
}

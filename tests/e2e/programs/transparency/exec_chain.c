// One process replaces itself five times, the last time from a secondary thread.
// expect-calls: leaf=60
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "traced.h"

DEFINE_LEAF

static void *replace(void *arguments)
{
	execv(*(char **)arguments, arguments);
	exit(1);
}

int main(int argc, char **argv)
{
	int stage = argc > 1 ? atoi(argv[1]) : 0, value = stage;
	for (int i = 0; i < 10; i++)
		value = leaf(value);
	printf("stage %d value %d\n", stage, value);
	fflush(stdout);
	if (stage == 5)
		return 0;
	char next[16];
	snprintf(next, sizeof next, "%d", stage + 1);
	char *arguments[] = { argv[0], next, NULL };
	if (stage < 4)
		replace(arguments);
	pthread_t thread;
	pthread_create(&thread, NULL, replace, arguments);
	pthread_join(thread, NULL);
	return 1;
}

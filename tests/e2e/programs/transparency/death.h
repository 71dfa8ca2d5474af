// Two threads count, and then DIE ends the process while both are alive.
#include <pthread.h>
#include <stdio.h>

#include "traced.h"

static pthread_barrier_t done;

DEFINE_LEAF

static void count(void)
{
	for (int value = 0; value < 10000;)
		value = leaf(value);
	pthread_barrier_wait(&done);
}

static void *worker(void *arg)
{
	count();
	pthread_barrier_wait(&done); // Nobody else arrives, so this thread is alive at the end.
	return arg;
}

int main(void)
{
	pthread_t thread;
	pthread_barrier_init(&done, NULL, 2);
	pthread_create(&thread, NULL, worker, NULL);
	count();
	puts("dying");
	fflush(stdout);
	DIE;
	return 0;
}

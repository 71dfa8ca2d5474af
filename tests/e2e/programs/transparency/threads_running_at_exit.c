// exit() is called while other threads are still making calls or are blocked inside one.
// expect-calls: worker=4 leaf=4000
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "traced.h"

static pthread_barrier_t ready;

DEFINE_LEAF

TRACED static unsigned churn(unsigned x)
{
	volatile unsigned value = x;
	return value * 3 + 1;
}

TRACED static void *worker(void *blocks)
{
	for (int value = 0; value < 1000;)
		value = leaf(value);
	pthread_barrier_wait(&ready);
	for (unsigned value = 0;; value = churn(value))
		if (blocks)
			pause();
	return NULL;
}

int main(void)
{
	pthread_barrier_init(&ready, NULL, 5);
	for (int i = 0; i < 4; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, worker, i % 2 ? "blocks" : NULL);
	}
	pthread_barrier_wait(&ready);
	usleep(2000);
	puts("leaving");
	exit(0);
}

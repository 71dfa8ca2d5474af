// A pending cancellation stays pending through code that has no cancellation point.
// expect-calls: leaf=50000
#include <pthread.h>
#include <stdio.h>

#include "traced.h"

static volatile int progress;

DEFINE_LEAF

static void *worker(void *arg)
{
	pthread_cancel(pthread_self());
	while (progress < 50000)
		progress = leaf(progress);
	pthread_testcancel();
	return arg;
}

int main(void)
{
	pthread_t thread;
	void *result;
	pthread_create(&thread, NULL, worker, NULL);
	pthread_join(thread, &result);
	printf("cancelled %d progress %d\n", result == PTHREAD_CANCELED, progress);
	return 0;
}

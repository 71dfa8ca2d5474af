// A thread with a PTHREAD_STACK_MIN stack uses 6 KiB of it and then makes many calls.
// expect-calls: use_stack=1 leaf=30000
#include <limits.h>
#include <pthread.h>
#include <stdio.h>

#include "traced.h"

DEFINE_LEAF

TRACED static int use_stack(void)
{
	volatile char scratch[6 * 1024];
	int sum = 0;
	for (int i = 0; i < 30000; i++) {
		scratch[i % sizeof scratch] = leaf(i) % 100;
		sum += scratch[i % sizeof scratch];
	}
	return sum;
}

static void *worker(void *arg)
{
	*(int *)arg = use_stack();
	return NULL;
}

int main(void)
{
	pthread_attr_t attributes;
	pthread_t thread;
	int sum = 0;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
	if (pthread_create(&thread, &attributes, worker, &sum) != 0)
		return 1;
	pthread_join(thread, NULL);
	printf("sum %d\n", sum);
	return 0;
}

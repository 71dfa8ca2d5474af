// Recursion 200,000 frames deep on a thread with a large stack.
// expect-calls: descend=200000 leaf=1
#include <pthread.h>
#include <stdio.h>

#include "traced.h"

DEFINE_LEAF

TRACED static long descend(int depth)
{
	volatile int level = depth;
	long below = level > 1 ? descend(depth - 1) : leaf(0);
	return below + level;
}

static void *worker(void *arg)
{
	printf("sum %ld\n", descend(200000));
	return arg;
}

int main(void)
{
	pthread_attr_t attributes;
	pthread_t thread;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 64 << 20);
	pthread_create(&thread, &attributes, worker, NULL);
	pthread_join(thread, NULL);
	return 0;
}

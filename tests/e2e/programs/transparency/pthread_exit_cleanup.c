// pthread_exit runs C cleanup handlers from deep inside, and the main thread ends that way too.
// expect-calls: descend=12 clean=12 leaf=12
#include <pthread.h>
#include <stdio.h>

#include "traced.h"

DEFINE_LEAF

static int depths[] = { 0, 1, 2, 3 };

TRACED static void clean(void *depth)
{
	printf("cleaned %d\n", leaf(*(int *)depth));
}

TRACED static void descend(int depth)
{
	pthread_cleanup_push(clean, &depths[depth]);
	if (!depth)
		pthread_exit(NULL);
	descend(depth - 1);
	pthread_cleanup_pop(0);
}

static void *run(void *unused)
{
	descend(3);
	return unused;
}

int main(void)
{
	for (int i = 0; i < 2; i++) {
		pthread_t thread;
		pthread_create(&thread, NULL, run, NULL);
		pthread_join(thread, NULL);
	}
	run(NULL);
	return 1;
}

// Two thousand short-lived threads, twenty at a time.
// expect-calls: worker=2000 leaf=2000
#include <pthread.h>
#include <stdio.h>

#include "traced.h"

enum {
	BATCHES = 100,
	WIDTH = 20
};

DEFINE_LEAF

TRACED static void *worker(void *arg)
{
	int *volatile slot = arg;
	*slot = leaf(*slot);
	return NULL;
}

int main(void)
{
	int slots[WIDTH] = { 0 }, sum = 0;
	for (int batch = 0; batch < BATCHES; batch++) {
		pthread_t threads[WIDTH];
		for (int i = 0; i < WIDTH; i++)
			if (pthread_create(&threads[i], NULL, worker, &slots[i]) != 0)
				return 1;
		for (int i = 0; i < WIDTH; i++)
			pthread_join(threads[i], NULL);
	}
	for (int i = 0; i < WIDTH; i++)
		sum += slots[i];
	printf("sum %d\n", sum);
	return 0;
}

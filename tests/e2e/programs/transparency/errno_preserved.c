// errno is zero at startup and passes unchanged into and out of calls, on new threads too.
// expect-calls: exchange_errno=60000
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

#include "traced.h"

TRACED static int exchange_errno(int value)
{
	volatile int next = value;
	int previous = errno;
	errno = next;
	return previous;
}

static void *check(void *arg)
{
	int wrong = 0;
	errno = 0;
	for (int i = 0; i < 30000; i++) {
		wrong += exchange_errno(i + 1) != i;
		wrong += errno != i + 1;
	}
	printf("wrong %d\n", wrong);
	return arg;
}

int main(void)
{
	printf("errno at startup %d\n", errno);
	pthread_t thread;
	check(NULL);
	pthread_create(&thread, NULL, check, NULL);
	pthread_join(thread, NULL);
	return 0;
}

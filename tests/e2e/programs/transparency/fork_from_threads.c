// Four threads fork at the same time, and each child returns through inherited frames.
// expect-calls: in_child=20 in_parent=20
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "traced.h"

TRACED static int in_child(int round)
{
	volatile int code = round;
	return code + 1;
}

TRACED static int in_parent(pid_t child)
{
	int status = 0;
	waitpid(child, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1000;
}

TRACED static pid_t split(void)
{
	volatile pid_t child = fork();
	return child;
}

static void *worker(void *arg)
{
	for (int round = 0; round < 5; round++) {
		pid_t child = split();
		if (child == 0)
			_exit(in_child(round));
		*(int *)arg += in_parent(child);
	}
	return NULL;
}

int main(void)
{
	pthread_t threads[4];
	int sums[4] = { 0 };
	for (int i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, worker, &sums[i]);
	for (int i = 0; i < 4; i++) {
		pthread_join(threads[i], NULL);
		printf("sum %d\n", sums[i]);
	}
	return 0;
}

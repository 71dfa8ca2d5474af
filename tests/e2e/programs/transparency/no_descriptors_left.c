// With no descriptor to spare, threads and children start and are traced.
// expect-calls: leaf=3
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "traced.h"

DEFINE_LEAF

static void *run(void *result)
{
	*(int *)result = leaf(1);
	return NULL;
}

int main(void)
{
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 0, 0 });
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 4096, 4096 });
	int result = 0, status = 0;
	pthread_t thread;
	pthread_create(&thread, NULL, run, &result);
	pthread_join(thread, NULL);
	if (!fork())
		_exit(leaf(4));
	wait(&status);
	printf("%d %d %d\n", result, WEXITSTATUS(status), leaf(6));
	return 0;
}

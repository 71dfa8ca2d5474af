// Serves rounds of requests, each round in a new thread: as many as the argument says, or until it is killed.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static volatile unsigned served;

__attribute__((noinline)) static void request(void)
{
	served++;
}

static void *serve_round(void *count)
{
	for (long i = 0; i < (long)count; i++)
		request();
	return NULL;
}

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : -1;
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 10;
	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	printf("serving as %d\n", getpid());
	fflush(stdout);
	for (long round = 0; round != rounds; round++) {
		pthread_t thread;
		pthread_create(&thread, NULL, serve_round, (void *)count);
		pthread_join(thread, NULL);
		if (argc <= 2)
			usleep(1000);
	}
	return 7;
}

// events KIND COUNT [two]: prints the nanoseconds that each adds to a loop, in the slower of the threads.
#define TRACEPOINT_DEFINE
#define TRACEPOINT_CREATE_PROBES
#define UFTRACE_PROFILE_BRANCHES
#include "bench/programs/events_provider.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sdt.h>
#include <time.h>
#include <uftrace/branch.h>
#include <uftrace/marker.h>

#define KEEP __asm__ volatile("")
#define LOOP(name, statement)                                  \
	static __attribute__((noinline)) void name(long count) \
	{                                                      \
		for (long i = 0; i < count; i++) {             \
			statement;                             \
			KEEP;                                  \
		}                                              \
	}

LOOP(nothing, KEEP)
LOOP(marker, uftrace_mark(bench, marker, "a %ld b %d", i, (int)count))
LOOP(probe, STAP_PROBE2(bench, probe, i, count))
LOOP(lttng, tracepoint(bench, tracepoint, i, (int)count))
LOOP(branch, (void)likely(i & 15))

struct job {
	void (*loop)(long count);
	long count;
	double nanoseconds;
};

static double time_loop(void (*loop)(long), long count)
{
	struct timespec start, end;
	clock_gettime(CLOCK_MONOTONIC, &start);
	loop(count);
	clock_gettime(CLOCK_MONOTONIC, &end);
	return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
	       (double)count;
}

static void *run(void *pointer)
{
	struct job *job = pointer;
	job->nanoseconds = time_loop(job->loop, job->count) - time_loop(nothing, job->count);
	return NULL;
}

int main(int argc, char **argv)
{
	void (*const loops[])(long) = { marker, probe, lttng, branch };
	const char *const initials = "mplb", *kind = argc > 2 ? strchr(initials, argv[1][0]) : NULL;
	if (!kind || !*kind)
		return 2;
	struct job job = { loops[kind - initials], strtol(argv[2], NULL, 10), 0 }, other = job;
	pthread_t thread;
	if (argc > 3)
		pthread_create(&thread, NULL, run, &other);
	run(&job);
	if (argc > 3)
		pthread_join(thread, NULL);
	printf("%f\n", job.nanoseconds > other.nanoseconds ? job.nanoseconds : other.nanoseconds);
	return 0;
}

// Prints the nanoseconds that two reads of the cycle counter take: the least that exact times can cost.
#include <stdio.h>
#include <time.h>

#include "runtime/commit_code.h"

#define PAIRS 5000000

int main(void)
{
	struct timespec start, end;
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int i = 0; i < 2 * PAIRS; i++)
		counter_stamp();
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%f\n", ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / PAIRS);
	return 0;
}

// Mutual tail recursion runs ten million deep in constant stack wherever gcc turns it into jumps.
// expect-calls: finish=2 leaf=1
#include <stdint.h>
#include <stdio.h>

#include "traced.h"

static uintptr_t finish_frame;
static long pong(long steps, long sum);

DEFINE_LEAF

TRACED static long finish(long sum)
{
	volatile long result = sum;
	finish_frame = (uintptr_t)__builtin_frame_address(0);
	return result;
}

TRACED static long ping(long steps, long sum)
{
	sum = sum * 3 % 1000003;
	return steps ? pong(steps - 1, sum) : finish(sum);
}

TRACED static long pong(long steps, long sum)
{
	sum = (sum + steps) % 1000003;
	return steps ? ping(steps - 1, sum) : finish(sum);
}

int main(void)
{
	printf("short chain %ld\n", ping(500, 1));
	// -O0 and -finstrument-functions make real calls, which a deep chain would not survive.
	int jumps = (uintptr_t)__builtin_frame_address(0) - finish_frame < 2000;
	long steps = jumps ? 10000000 : 500;
	printf("%ld steps %d\n", steps, leaf(ping(steps, 1)));
	return 0;
}

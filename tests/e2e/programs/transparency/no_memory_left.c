// The address space runs out, and calls go deeper than ever before.
// expect-calls: leaf=2
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "traced.h"

DEFINE_LEAF

TRACED static int descend(int depth)
{
	volatile int here = depth;
	return depth ? descend(depth - 1) + here : 0;
}

TRACED static void grow_stack(void)
{
	volatile char room[4 << 20];
	for (size_t i = 0; i < sizeof(room); i += 4096)
		room[i] = 0;
}

int main(void)
{
	printf("%d\n", leaf(0));
	grow_stack();
	setrlimit(RLIMIT_AS, &(struct rlimit){ 0, RLIM_INFINITY });
	int sum = descend(20000);
	printf("%d %d %d\n", sum, leaf(1),
	       mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED);
	return 0;
}

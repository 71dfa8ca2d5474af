// backtrace() reports the real callers, starting with the function that called it.
// expect-calls: outer=2 middle=2 inner=2
// flags: -rdynamic
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>

#include "traced.h"

TRACED int inner(int wanted)
{
	void *frames[16];
	int count = backtrace(frames, wanted);
	for (int i = 0; i < count; i++) {
		Dl_info info;
		int known = dladdr(frames[i], &info) && info.dli_sname;
		printf("#%d %s\n", i, known ? info.dli_sname : "?");
	}
	return count;
}

TRACED int middle(int wanted)
{
	volatile int frames = wanted;
	return inner(frames) + 1;
}

TRACED int outer(int wanted)
{
	volatile int frames = wanted;
	return middle(frames) + 1;
}

int main(void)
{
	printf("result %d\n", outer(4));
	printf("result %d\n", outer(2));
	return 0;
}

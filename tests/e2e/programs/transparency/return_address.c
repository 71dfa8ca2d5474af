// __builtin_return_address(0) points into the real caller, as allocation trackers expect.
// expect-calls: name_caller=2 client=1
// flags: -rdynamic
#include <dlfcn.h>
#include <stdio.h>

#include "traced.h"

TRACED const char *name_caller(void)
{
	Dl_info info;
	int known = dladdr(__builtin_return_address(0), &info) && info.dli_sname;
	return known ? info.dli_sname : "?";
}

TRACED int client(int id)
{
	volatile int tag = id;
	printf("called from %s\n", name_caller());
	return tag;
}

int main(void)
{
	printf("called from %s\n", name_caller());
	return client(0);
}

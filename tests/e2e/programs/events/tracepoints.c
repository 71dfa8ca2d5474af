#define TRACEPOINT_DEFINE
#define TRACEPOINT_CREATE_PROBES
#include "provider.h"

#include <stdio.h>

#define WRAPPED2(name, a, b) tracepoint(demo, name, a, b)

int plugin(int round);

int plugin(int round)
{
	WRAPPED2(sum, round, -9);
	return 0;
}

int main(void)
{
	static const short list[] = { -1, 2, 300 };
	tracepoint(demo, all, 3, "a b", list);
	tracepoint(demo, all, 0, NULL, list);
	plugin(8);
	tracepoint(demo, empty);
	printf("%d\n", !!tracepoint_enabled(demo, sum));
	return 0;
}

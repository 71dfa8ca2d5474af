// Traced code runs before main in constructors and after it in atexit handlers and destructors.
// expect-calls: announce=6
#include <stdio.h>
#include <stdlib.h>

#include "traced.h"

TRACED static void announce(const char *phase)
{
	const char *volatile text = phase;
	puts(text);
}

static void farewell(void)
{
	announce("atexit");
}

__attribute__((constructor(101))) static void early(void)
{
	announce("early constructor");
	atexit(farewell);
}

__attribute__((constructor)) static void late(void)
{
	announce("late constructor");
}

__attribute__((destructor)) static void finish(void)
{
	announce("destructor");
}

int main(void)
{
	atexit(farewell);
	announce("main");
	exit(3);
}

// The program sees exactly the environment it was started with.
// expect-calls: count_variables=1
#include <stdio.h>
#include <stdlib.h>

#include "traced.h"

extern char **environ;

TRACED static int count_variables(char **variables)
{
	volatile int count = 0;
	while (variables[count])
		count++;
	return count;
}

int main(void)
{
	printf("variables %d\n", count_variables(environ));
	printf("LD_PRELOAD is %s\n", getenv("LD_PRELOAD") ? "set" : "unset");
	return 0;
}

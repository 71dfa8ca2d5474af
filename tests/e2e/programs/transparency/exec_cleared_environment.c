// Clears its environment before exec; the new image must still be traced.
// expect-calls: leaf=2
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "traced.h"

DEFINE_LEAF

int main(int argc, char **argv)
{
	printf("stage %d\n", leaf(argc));
	if (argc > 1) {
		printf("ONLY=%s PATH is %s\n", getenv("ONLY"), getenv("PATH") ? "set" : "unset");
		return 0;
	}
	fflush(stdout);
	clearenv();
	setenv("ONLY", "this", 1);
	execl(argv[0], argv[0], "again", (char *)NULL);
	return 1;
}

// Closes every inherited descriptor, then reuses the numbers for a file nobody may write to.
// expect-calls: leaf=50000
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "traced.h"

DEFINE_LEAF

int main(void)
{
	if (close_range(3, ~0U, 0) != 0)
		return 1;
	int file = memfd_create("journal", 0);
	for (int i = 0; i < 32; i++)
		if (dup(file) < 0)
			return 1;
	int value = 0;
	while (value < 50000)
		value = leaf(value);
	printf("value %d stray bytes %ld\n", value, (long)lseek(file, 0, SEEK_END));
	return 0;
}

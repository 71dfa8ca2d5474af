// alloca with over-aligned locals makes gcc realign the frame and copy the return address.
// expect-calls: realigned=100 page_aligned=100 fill=300
#include <alloca.h>
#include <stdint.h>
#include <stdio.h>

#include "traced.h"

// Returns the buffer's size plus its misalignment.
TRACED static int fill(volatile char *buffer, int size, int alignment)
{
	volatile int misalignment = (uintptr_t)buffer % alignment;
	for (int i = 0; i < size; i++)
		buffer[i] = i;
	return size + misalignment;
}

TRACED static int realigned(int size, int a, int b, int c, int d, int e, int on_stack)
{
	_Alignas(64) char fixed[64];
	int sum = fill(fixed, sizeof fixed, 64) + fill(alloca(size), size, 16);
	return sum + a + b + c + d + e + on_stack;
}

TRACED static int page_aligned(int size)
{
	_Alignas(4096) char page[4096];
	return fill(page, size, 4096) + 1;
}

int main(void)
{
	int sum = 0;
	for (int size = 1; size <= 100; size++)
		sum += realigned(size, 1, 2, 3, 4, 5, size) + page_aligned(size);
	printf("sum %d\n", sum);
	return 0;
}

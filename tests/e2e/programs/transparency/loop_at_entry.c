// Functions whose first bytes are a loop target are counted per call, not per iteration.
// expect-calls: count_down=10 list_end=10
#include <stdio.h>

#include "traced.h"

struct node {
	struct node *next;
};

// At -O2 the loop starts at the function's first byte.
TRACED static void count_down(volatile int *counter)
{
	while (--*counter > 0)
		continue;
}

// Without loop alignment the loop starts inside the first five bytes.
TRACED __attribute__((optimize("align-loops=1"))) static int list_end(struct node *node)
{
	int length = 0;
	do {
		node = node->next;
		length++;
	} while (node);
	return length;
}

int main(void)
{
	struct node nodes[8] = { 0 };
	int sum = 0;
	for (int i = 0; i < 7; i++)
		nodes[i].next = &nodes[i + 1];
	for (int round = 0; round < 10; round++) {
		int counter = 5;
		count_down(&counter);
		sum += counter + list_end(&nodes[round % 8]);
	}
	printf("sum %d\n", sum);
	return 0;
}

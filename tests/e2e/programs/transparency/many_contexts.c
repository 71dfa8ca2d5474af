// Five hundred coroutines take turns; half of them end, and half are abandoned.
// expect-calls: body=500 pause_turn=1250 leaf=1000
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#include "traced.h"

#define COUNT 500
#define STACK_SIZE (16 << 10)

DEFINE_LEAF

static ucontext_t scheduler, contexts[COUNT];
static int sum;

TRACED static void pause_turn(int self)
{
	swapcontext(&contexts[self], &scheduler);
	sum++;
}

TRACED static void body(int self)
{
	for (int turn = 0; turn < 2 + self % 2; turn++) {
		pause_turn(self);
		sum += leaf(turn);
	}
}

int main(void)
{
	for (int i = 0; i < COUNT; i++) {
		getcontext(&contexts[i]);
		contexts[i].uc_stack = (stack_t){ .ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE };
		contexts[i].uc_link = &scheduler;
		makecontext(&contexts[i], (void (*)(void))body, 1, i);
	}
	for (int i = 0; i < 3 * COUNT; i++)
		swapcontext(&scheduler, &contexts[i % COUNT]);
	printf("sum %d\n", sum);
	return 0;
}

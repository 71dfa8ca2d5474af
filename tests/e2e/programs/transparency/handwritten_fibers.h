// The part of handwritten_fibers that is the same on every processor.
#include <stdio.h>

#include "traced.h"

void switch_stack(void **save, void *load);
static void *start_stack(void **top, void (*function)(void));

enum {
	WORDS = 16384
};
static _Alignas(16) void *stack[WORDS];
static void *main_sp, *fiber_sp;
static int mailbox;

DEFINE_LEAF

TRACED static int produce(int value)
{
	volatile int sent = value;
	mailbox = sent * 3;
	switch_stack(&fiber_sp, main_sp);
	return sent;
}

TRACED static void fiber(void)
{
	for (int value = 0;;)
		value = leaf(produce(value));
}

TRACED static int consume(int sum)
{
	volatile int before = sum;
	switch_stack(&main_sp, fiber_sp);
	return before + mailbox;
}

int main(void)
{
	fiber_sp = start_stack(stack + WORDS, fiber);
	int sum = 0;
	for (int i = 0; i < 2000; i++)
		sum = consume(sum);
	printf("sum %d\n", leaf(sum));
	return 0;
}

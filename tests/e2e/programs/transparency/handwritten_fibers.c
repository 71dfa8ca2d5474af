// A fiber switches stacks with its own assembly, so no libc call announces the switch.
// expect-calls: produce=2000 consume=2000 leaf=2000
#include <stdio.h>

#include "traced.h"

void switch_stack(void **save, void *load);
__asm__(".pushsection .text\n"
	".type switch_stack, @function\n"
	"switch_stack:\n"
	"  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
	"  mov %rsp, (%rdi)\n"
	"  mov %rsi, %rsp\n"
	"  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
	"  ret\n"
	".size switch_stack, . - switch_stack\n"
	".popsection\n");

enum {
	WORDS = 16384,
	SAVED_REGISTERS = 6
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
	stack[WORDS - 2] = (void *)fiber; // The word above it is the fiber's null return address.
	fiber_sp = &stack[WORDS - 2 - SAVED_REGISTERS];
	int sum = 0;
	for (int i = 0; i < 2000; i++)
		sum = consume(sum);
	printf("sum %d\n", leaf(sum));
	return 0;
}

// A fault handler on its own stack jumps back out, again and again.
// expect-calls: touch=50 on_fault=50 leaf=100
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

#include "traced.h"

DEFINE_LEAF

static sigjmp_buf recovery;
static char handler_stack[1 << 16];
static int *volatile nowhere;

TRACED static void on_fault(int number)
{
	siglongjmp(recovery, leaf(number));
}

TRACED static int touch(void)
{
	return *nowhere + 1;
}

int main(void)
{
	sigaltstack(&(stack_t){ .ss_sp = handler_stack, .ss_size = sizeof(handler_stack) }, NULL);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = on_fault, .sa_flags = SA_ONSTACK }, NULL);
	volatile int sum = 0;
	for (volatile int i = 0; i < 50; i++)
		sum += sigsetjmp(recovery, 1) ? leaf(i) : touch();
	printf("sum %d\n", sum);
	return 0;
}

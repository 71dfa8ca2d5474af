// Handlers run on an alternate stack that lies above the frames they interrupt.
// expect-calls: descend=400 on_signal=100 leaf=100
#include <signal.h>
#include <stdio.h>

#include "traced.h"

static volatile int on_alternate;

DEFINE_LEAF

TRACED static void on_signal(int sig)
{
	volatile int received = sig;
	stack_t current;
	sigaltstack(NULL, &current);
	if (received == SIGUSR1 && (current.ss_flags & SS_ONSTACK))
		on_alternate = leaf(on_alternate);
}

TRACED static int descend(int depth)
{
	volatile int level = depth;
	int below = level ? descend(depth - 1) : raise(SIGUSR1);
	return below + level;
}

int main(void)
{
	char stack[32 * 1024];
	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL);
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };
	sigaction(SIGUSR1, &action, NULL);
	int sum = 0;
	for (int round = 0; round < 100; round++)
		sum += descend(3);
	sigaltstack(&(stack_t){ .ss_flags = SS_DISABLE }, NULL);
	printf("sum %d on the alternate stack %d\n", sum, on_alternate);
	return 0;
}

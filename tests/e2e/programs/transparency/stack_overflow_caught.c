// The stack overflows, wherever that falls, and a handler on another stack reports it.
// expect-calls: on_overflow=1 leaf=1
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "traced.h"

DEFINE_LEAF

static char handler_stack[1 << 16];
static volatile int keeps_going = 1;

TRACED static void on_overflow(int number)
{
	dprintf(STDOUT_FILENO, "overflow %d\n", leaf(number));
	_exit(3);
}

TRACED static int descend(int depth)
{
	volatile int here = depth;
	return keeps_going ? descend(depth + 1) + here : 0;
}

static void *run(void *unused)
{
	sigaltstack(&(stack_t){ .ss_sp = handler_stack, .ss_size = sizeof(handler_stack) }, NULL);
	descend(0);
	return unused;
}

int main(void)
{
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = on_overflow, .sa_flags = SA_ONSTACK }, NULL);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 1 << 18);
	pthread_t thread;
	pthread_create(&thread, &attributes, run, NULL);
	return pthread_join(thread, NULL);
}

// A coroutine is suspended on one thread and resumed on another after the first has ended.
// expect-calls: body=1 yield=20 carrier=21 leaf=20
#include <pthread.h>
#include <stdio.h>
#include <ucontext.h>

#include "traced.h"

enum {
	HOPS = 20
};
static ucontext_t task, home;
static char stack[128 * 1024];
static int total;

DEFINE_LEAF

TRACED static int yield(int value)
{
	volatile int kept = value;
	swapcontext(&task, &home);
	return kept;
}

TRACED static void body(int hops)
{
	for (int hop = 0; hop < hops; hop++)
		total += leaf(yield(hop));
}

TRACED static void *carrier(void *arg)
{
	void *volatile result = arg;
	swapcontext(&home, &task);
	return result;
}

int main(void)
{
	getcontext(&task);
	task.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
	task.uc_link = &home;
	makecontext(&task, (void (*)(void))body, 1, HOPS);
	for (int hop = 0; hop <= HOPS; hop++) {
		pthread_t thread;
		pthread_create(&thread, NULL, carrier, NULL);
		pthread_join(thread, NULL);
	}
	printf("total %d\n", total);
	return 0;
}

// A raw clone runs beside its parent on the same thread-local storage.
// expect-calls: child=1 leaf=40000
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "traced.h"

DEFINE_LEAF

static int results[2];

TRACED static void count(int *result)
{
	for (int i = 0; i < 20000; i++)
		*result = leaf(*result);
}

TRACED static int child(void *result)
{
	count(result);
	return 0;
}

int main(void)
{
	_Alignas(16) char stack[1 << 16];
	pid_t pid = clone(child, stack + sizeof(stack), CLONE_VM | SIGCHLD, &results[0]);
	count(&results[1]);
	int status = -1;
	waitpid(pid, &status, 0);
	printf("%d %d %d\n", results[0], results[1], status);
	return 0;
}

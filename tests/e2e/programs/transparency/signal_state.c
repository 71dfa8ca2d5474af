// Handlers nest and interrupt a wait, and the mask and the pending set are as the program left them.
// expect-calls: outer=20 inner=20 leaf=40
#include <errno.h>
#include <signal.h>
#include <stdio.h>

#include "traced.h"

DEFINE_LEAF

static volatile sig_atomic_t sum;

TRACED static void inner(int number)
{
	sum += leaf(number);
}

TRACED static void outer(int number)
{
	raise(SIGUSR2);
	sum += leaf(number);
}

int main(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = outer }, NULL);
	sigaction(SIGUSR2, &(struct sigaction){ .sa_handler = inner }, NULL);
	sigset_t blocked, none, now;
	sigemptyset(&none);
	sigemptyset(&blocked);
	sigaddset(&blocked, SIGUSR1);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	for (int i = 0; i < 20; i++) {
		raise(SIGUSR1);
		sigpending(&now);
		int result = sigsuspend(&none);
		printf("%d %d %d\n", sigismember(&now, SIGUSR1), result, errno == EINTR);
	}
	sigprocmask(SIG_SETMASK, NULL, &now);
	for (int number = 1; number < 32; number++)
		putchar('0' + sigismember(&now, number));
	printf(" %d\n", sum);
	return 0;
}

// Like a language runtime, installs its crash handlers only where the default is still in place.
// expect-calls: claim=4
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "traced.h"

static void on_crash(int sig)
{
	_exit(128 + sig);
}

TRACED static int claim(int sig)
{
	struct sigaction previous;
	sigaction(sig, NULL, &previous);
	if (previous.sa_handler != SIG_DFL)
		return 0;
	signal(sig, on_crash);
	return 1;
}

int main(void)
{
	const int signals[] = { SIGSEGV, SIGABRT, SIGBUS, SIGILL };
	for (int i = 0; i < 4; i++)
		printf("signal %d claimed %d\n", signals[i], claim(signals[i]));
	return 0;
}

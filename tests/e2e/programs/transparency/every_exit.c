// Children end in every way that there is, with calls open.
// expect-calls: end=8 leaf=8
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "traced.h"

DEFINE_LEAF

static void *exit_from_thread(void *unused)
{
	exit(unused ? 1 : 7);
}

TRACED static void end(int way)
{
	pthread_t thread;
	switch (leaf(way)) {
	case 1:
		_exit(1);
	case 2:
		quick_exit(2);
	case 3:
		syscall(SYS_exit_group, 3);
		break;
	case 4:
		__builtin_trap();
	case 5:
		raise(SIGTERM);
		break;
	case 6:
		raise(SIGKILL);
		break;
	case 7:
		pthread_create(&thread, NULL, exit_from_thread, NULL);
		pause();
		break;
	default:
		pthread_exit(NULL);
	}
}

int main(void)
{
	setvbuf(stdout, NULL, _IONBF, 0);
	for (int way = 0, status; way < 8; way++) {
		if (!fork())
			end(way);
		wait(&status);
		printf("%d %d\n", WTERMSIG(status), WEXITSTATUS(status));
	}
	return 0;
}

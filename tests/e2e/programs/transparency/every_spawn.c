// Children by posix_spawn, system, popen, fexecve, _Fork and the raw system calls, and an exec that fails.
// expect-calls: leaf=8
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "traced.h"

DEFINE_LEAF

static void wait_for(pid_t pid)
{
	int status = 0;
	waitpid(pid, &status, 0);
	printf("status %d\n", WEXITSTATUS(status));
}

static pid_t run_forked(pid_t pid, char **arguments, int way)
{
	if (!pid && way == 0)
		_exit(leaf(1));
	if (!pid && way == 1)
		fexecve(open(arguments[0], O_RDONLY), arguments, environ);
	if (!pid)
		syscall(SYS_execve, arguments[0], arguments, environ);
	return pid;
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return leaf(argc);
	setvbuf(stdout, NULL, _IONBF, 0);
	char word[] = "child", command[4096], *arguments[] = { argv[0], word, NULL };
	snprintf(command, sizeof(command), "%s child", argv[0]);
	pid_t pid;
	posix_spawn(&pid, argv[0], NULL, NULL, arguments, environ);
	wait_for(pid);
	printf("system %d\n", system(command));
	printf("popen %d\n", pclose(popen(command, "r")));
	wait_for(run_forked(_Fork(), arguments, 0));
	wait_for(run_forked(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), arguments, 0));
	wait_for(run_forked(fork(), arguments, 1));
	wait_for(run_forked(fork(), arguments, 2));
	printf("exec %d\n", leaf(execv("/nonexistent", arguments)));
	return 0;
}

// vfork children borrow the parent's stack, then either exec or fail to and _exit.
// expect-calls: launch=6 leaf=9
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "traced.h"

DEFINE_LEAF

TRACED static int launch(const char *path)
{
	int status = 0;
	pid_t child = vfork(); // NOLINT(clang-analyzer-security.insecureAPI.vfork): it is what is tested
	if (child == 0) {
		execl(path, path, "child", (char *)NULL);
		_exit(99);
	}
	waitpid(child, &status, 0);
	return WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return leaf(6);
	for (int round = 0; round < 6; round++)
		printf("%d\n", leaf(launch(round % 2 ? "./missing" : argv[0])));
	return 0;
}

// Programs of unusual shape: `deep N` recurses, `forks N` starts short processes, and `empty` does nothing.
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) static long descend(long depth)
{
	volatile long here = depth;
	return depth ? descend(depth - 1) + here : 0;
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	for (int i = 0; count && !strcmp(argv[1], "deep") && i < 100; i++)
		descend(count);
	for (long i = 0; i < count && !strcmp(argv[1], "forks"); i++) {
		if (!fork()) {
			execl(argv[0], argv[0], "deep", "1", NULL);
			_exit(1);
		}
		wait(NULL);
	}
	return 0;
}

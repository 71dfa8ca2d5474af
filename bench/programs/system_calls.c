// Usage: system_calls getppid|pipe COUNT. `pipe` passes a byte to a child and back.
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	long count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	int there[2], back[2];
	if (!count || strcmp(argv[1], "pipe") != 0) {
		while (count--)
			getppid();
		return 0;
	}
	if (pipe(there) || pipe(back))
		return 1;
	pid_t child = fork();
	for (char byte = 0; count--;)
		if (child ? write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1
			  : read(there[0], &byte, 1) != 1 || write(back[1], &byte, 1) != 1)
			return 1;
	wait(NULL);
	return 0;
}

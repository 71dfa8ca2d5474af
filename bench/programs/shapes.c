// Programs of unusual shape: `deep N` recurses, `forks N` and `threads N` start short processes and threads,
// `jumps N` leaves calls by longjmp, and anything else does nothing.
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static jmp_buf landing;

__attribute__((noinline)) static long descend(long depth)
{
	volatile long here = depth;
	return depth ? descend(depth - 1) + here : 0;
}

static void *run_thread(void *result)
{
	descend(20);
	return result;
}

__attribute__((noinline)) static long jump_from(long depth)
{
	volatile long here = depth;
	if (!depth)
		longjmp(landing, 1);
	return depth > 0 ? jump_from(depth - 1) + here : 0;
}

static void jump_once(void)
{
	if (!setjmp(landing))
		jump_from(5);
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
	for (long i = 0; i < count && !strcmp(argv[1], "threads"); i++) {
		pthread_t thread;
		if (pthread_create(&thread, NULL, run_thread, NULL) || pthread_join(thread, NULL))
			return 1;
	}
	for (long i = 0; i < count && !strcmp(argv[1], "jumps"); i++)
		jump_once();
	return 0;
}

// Each line that the tests look at ends in its name.
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <uftrace/branch.h>
#include <unistd.h>

#define ROUNDS 300000
#define THREADS 4

static volatile int sink;

static inline __attribute__((always_inline)) void inlined(int value)
{
	if (value) // inlined
		sink++;
}

static void *work(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		if (i % 3 == 0) // third
			sink++;
		sink += likely(i % 10 == 0) ? 1 : 2; // wrong
		sink += unlikely(i == 5) ? 1 : 2;    // right
	}
	return unused;
}

static void run_threads(void)
{
	pthread_t threads[THREADS];
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	work(NULL);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	int evaluations = 0;
	inlined(0);
	inlined(1);
	inlined(argc);
	if (sizeof(int) == 4) // constant
		sink++;
	if (likely(++evaluations) && evaluations != 1) { // once
		if (sink)                                // never
			abort();
	}
	if (!fork()) { // forked
		run_threads();
		raise(SIGKILL);
	}
	run_threads();
	wait(NULL);
	for (int i = 0; i < 3; i++) {
		void *library = dlopen(argv[1], RTLD_NOW);
		((int (*)(int))dlsym(library, "plugin"))(i);
		dlclose(library);
	}
#define UFTRACE_NO_BRANCH_PROFILING
	if (argc) // opted_out
		raise(SIGSEGV);
	return 0;
}

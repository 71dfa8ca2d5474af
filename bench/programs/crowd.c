// Usage: crowd THREADS ROUNDS DEPTH. The threads all stay alive, as a server's do, and take turns to work out
// random expressions. A larger DEPTH gives more distinct call paths.
#include <pthread.h>
#include <stdlib.h>

#define CALLED __attribute__((noinline))
#define EXPRESSIONS 20 // in a round

static pthread_barrier_t barrier;
static long rounds, depth;

static long evaluate(unsigned *seed, long levels);

CALLED static long add(unsigned *seed, long levels)
{
	return evaluate(seed, levels) + evaluate(seed, levels);
}

CALLED static long mask(unsigned *seed, long levels)
{
	long left = evaluate(seed, levels);
	return left & evaluate(seed, levels);
}

CALLED static long negate(unsigned *seed, long levels)
{
	return -evaluate(seed, levels);
}

CALLED static long evaluate(unsigned *seed, long levels)
{
	static long (*const operators[])(unsigned *, long) = { add, mask, negate, negate };
	*seed = *seed * 1103515245 + 12345;
	return levels ? operators[*seed >> 30](seed, levels - 1) + 1 : *seed >> 24;
}

static void *work(void *seed)
{
	for (long round = 0; round < rounds; round++) {
		for (int i = 0; i < EXPRESSIONS; i++)
			evaluate(seed, depth);
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 1;
	unsigned count = strtoul(argv[1], NULL, 10);
	rounds = strtol(argv[2], NULL, 10);
	depth = strtol(argv[3], NULL, 10);
	struct worker {
		pthread_t thread;
		unsigned seed;
	} *workers = calloc(count, sizeof(*workers));
	pthread_barrier_init(&barrier, NULL, count);
	for (unsigned i = 0; i < count; i++) {
		workers[i].seed = i;
		pthread_create(&workers[i].thread, NULL, work, &workers[i].seed);
	}
	for (unsigned i = 0; i < count; i++)
		pthread_join(workers[i].thread, NULL);
	free(workers);
	return 0;
}

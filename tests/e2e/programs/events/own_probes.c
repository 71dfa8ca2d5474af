#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <uftrace/marker.h>
#include <uftrace/probe.h>

#define THREADS 3
#define ROUNDS 200
#define ALIVE 12345

static int stops;

// The marker is this function's first instruction, which a tracer moves.
static __attribute__((noinline)) void sell(long id)
{
	uftrace_mark(shop, sale, "item %ld price %g", id, 1.5);
}

static void print(const struct uftrace_marker *marker, void *data, va_list arguments)
{
	printf("%s %s:%s ", (const char *)data, marker->provider, marker->name);
	vprintf(marker->format, arguments); // NOLINT(clang-diagnostic-format-nonliteral)
	printf(" %d\n", uftrace_probe_detach("shop", "sale", print, data) == -EDEADLK);
}

static int list(const struct uftrace_marker *marker, void *data)
{
	(void)data;
	printf("has %s:%s\n", marker->provider, marker->name);
	return 0;
}

struct counter {
	int state, hits;
};

static void count(const struct uftrace_marker *marker, void *data, va_list arguments)
{
	struct counter *counter = data;
	(void)marker, (void)arguments;
	__atomic_fetch_add(&counter->hits, 1, __ATOMIC_RELAXED);
	for (int i = 0; i < 100; i++)
		if (__atomic_load_n(&counter->state, __ATOMIC_RELAXED) != ALIVE)
			abort();
}

static void *fire(void *unused)
{
	while (!__atomic_load_n(&stops, __ATOMIC_RELAXED))
		sell(0);
	return unused;
}

static int race(void)
{
	static struct counter counters[ROUNDS];
	pthread_t threads[THREADS];
	for (int i = 0; i < THREADS; i++)
		pthread_create(&threads[i], NULL, fire, NULL);
	for (struct counter *counter = counters; counter < counters + ROUNDS; counter++) {
		counter->state = ALIVE;
		if (uftrace_probe_attach("shop", "sale", NULL, count, counter))
			return 1;
		sell(0);
		if (uftrace_probe_detach("shop", "sale", count, counter) || !counter->hits)
			return 1;
		__atomic_store_n(&counter->state, 0, __ATOMIC_RELAXED);
	}
	__atomic_store_n(&stops, 1, __ATOMIC_RELAXED);
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}

int main(int argc, char **argv)
{
	static char first[] = "first", second[] = "second";
	if (argc < 2)
		return race();
	sell(1);
	uftrace_probe_attach("shop", "sale", "item %ld price %g", print, first);
	uftrace_probe_attach("shop", "sale", NULL, print, second);
	uftrace_probe_attach("plugin", "call", NULL, print, first);
	printf("refused %d %d %d\n", uftrace_probe_attach("shop", "sale", NULL, print, first) == -EEXIST,
	       uftrace_probe_attach("shop", "sale", "item %d", print, NULL) == -EINVAL,
	       uftrace_probe_detach("shop", "sale", print, NULL) == -ENOENT);
	sell(2);
	uftrace_probe_detach("shop", "sale", print, first);
	sell(3);
	uftrace_probe_detach("shop", "sale", print, second);
	sell(4);
	for (int i = 0; i < 2; i++) {
		void *library = dlopen(argv[1], RTLD_NOW);
		((int (*)(int))dlsym(library, "plugin"))(i);
		dlclose(library);
	}
	return uftrace_markers_visit(list, NULL);
}

// C or C++. Counts its own calls, and prints them as "name count" lines.
#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FUNCTIONS(X) X(leaf) X(recurse) X(tail) X(pick) X(blend) X(compare) X(escape) X(work) X(getppid)

#define X(name) CALLS_OF_##name,
enum {
	FUNCTIONS(X) FUNCTION_COUNT
};
#undef X

static long calls[FUNCTION_COUNT];
#define COUNT(name) __atomic_fetch_add(&calls[CALLS_OF_##name], 1, __ATOMIC_RELAXED)

#ifdef __clang__
#define TRACED __attribute__((noinline, used))
#else
#define TRACED __attribute__((noipa, used))
#endif

TRACED long leaf(long n)
{
	COUNT(leaf);
	return n + 1;
}

TRACED long recurse(long n)
{
	COUNT(recurse);
	volatile long kept = n;
	return (n < 2 ? leaf(n) : recurse(n - 1) ^ recurse(n - 2)) - kept;
}

TRACED long tail(long n)
{
	COUNT(tail);
	return leaf(2 * n);
}

TRACED long pick(long n)
{
	COUNT(pick);
	switch (n % 7) {
	case 0:
		return leaf(n) * 3;
	case 1:
		return tail(n);
	case 2:
		COUNT(getppid);
		return getppid() >= 0;
	case 3:
		return n << 4;
	case 4:
		return recurse(3) + n;
	default:
		return -n;
	}
}

TRACED double blend(double a, float b, long c, long d, long e, long f, long g, long h, long i)
{
	COUNT(blend);
	return a * b + (double)(leaf(c) + d + e + f + g + h + i);
}

TRACED int compare(const void *left, const void *right)
{
	COUNT(compare);
	return (*(const long *)left > *(const long *)right) - (*(const long *)left < *(const long *)right);
}

#ifdef __cplusplus
#define LEAVE(place) throw 1
#define ATTEMPT(place, call) \
	try {                \
		call;        \
	} catch (int) {      \
	}
#else
#define LEAVE(place) longjmp(place, 1)
#define ATTEMPT(place, call) \
	if (!setjmp(place))  \
	call
#endif

TRACED void escape(jmp_buf place, long depth)
{
	COUNT(escape);
	if (depth > 0)
		escape(place, depth - 1);
	else if (depth == 0)
		LEAVE(place);
	leaf(depth);
}

TRACED void *work(void *result)
{
	COUNT(work);
	jmp_buf place;
	ATTEMPT(place, escape(place, 3));
	long values[50];
	for (long i = 0; i < 50; i++)
		values[i] = pick(i) + recurse(i % 9);
	qsort(values, 50, sizeof(*values), compare);
	*(double *)result = blend(1.5, 2.5F, values[0], values[9], values[19], values[29], values[39], 6, 7);
	return NULL;
}

int main(void)
{
	double results[2];
	pthread_t thread;
	pthread_create(&thread, NULL, work, &results[0]);
	work(&results[1]);
	pthread_join(thread, NULL);
	fprintf(stderr, "%f %f\n", results[0], results[1]);
#define X(name) printf("%s %ld\n", #name, calls[CALLS_OF_##name]);
	FUNCTIONS(X)
	return 0;
}

// The functions are global, so that the optimiser keeps their calling convention.
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#include <complex.h>
#include <stdbool.h>
#include <stdint.h>

#define KEEP __attribute__((noinline))
// Makes the optimiser pass a value that the function has no use for.
#define USE(value) __asm__ volatile("" : : "m"(value) : "memory")

enum hue {
	RED,
	GREEN = 4,
	BLUE = 8
};

struct point {
	int x, y;
};

struct big {
	long a, b, c;
};

struct mixed {
	double d;
	char name[4];
	unsigned small : 3;
	int negative : 5;
};

struct floats {
	float a, b, c;
};

struct __attribute__((packed)) tight {
	char c;
	int i;
};

typedef union {
	const int *integer;
	const char *text;
} either __attribute__((transparent_union));

typedef float vector __attribute__((vector_size(16)));

int level;

KEEP int integers(char a, unsigned char b, short c, int d, unsigned e, long f, bool g, int8_t h)
{
	level++;
	return a + b + c + d + e + f + g + h;
}

KEEP double reals(float a, int b, double c, long double d, long double e)
{
	level++;
	return a + b + c + d + e;
}

KEEP long double extended(long double a)
{
	level++;
	return a * 2;
}

KEEP double nine(double a, double b, double c, double d, double e, double f, double g, double h, double i)
{
	level++;
	return a + b + c + d + e + f + g + h + i;
}

KEEP const char *pointers(const char *text, const char *null, const char *bad, int *variable, void *none)
{
	level += !null + !bad + *variable + !none;
	return text + 1;
}

KEEP enum hue hues(enum hue one, enum hue two)
{
	level += one;
	return two - GREEN;
}

KEEP struct big by_value(struct point p, struct big b, struct mixed m, struct floats f, struct tight t,
			 int last)
{
	USE(m);
	USE(f);
	USE(t);
	return (struct big){ p.x, b.c, last };
}

KEEP struct mixed mixed_result(const struct point *p)
{
	level++;
	return (struct mixed){ p->y, "ok", 1, -1 };
}

KEEP int spills(long a, long b, long c, long d, long e, struct big *f, __int128 wide, int last)
{
	USE(wide);
	level += a + b + c + d + e + !f;
	return last;
}

KEEP double unusual(vector v, double complex z, either e, int n, double last)
{
	level += *e.integer + n;
	USE(v);
	USE(z);
	return last;
}

int main(void)
{
	volatile int one = 1;
	struct point p = { 1, 2 };
	integers('a', 200, -3, -4, 5, -6, true, -8);
	reals(1.5F, 2, 3.25, 4.5L, 5.5L);
	extended(1.25L);
	nine(1, 2, 3, 4, 5, 6, 7, 8, 9);
	pointers("a \"b\"\n", 0, (const char *)8, &level, 0);
	hues(RED, GREEN | BLUE);
	by_value(p, (struct big){ 3, 4, 5 }, (struct mixed){ 0.5, "abc", 5, -2 }, (struct floats){ 1, 2, 3 },
		 (struct tight){ 't', 6 }, 7);
	mixed_result(&p);
	spills(1, 2, 3, 4, 5, 0, -7, 8);
	unusual((vector){ 0 }, 1 + 2 * I, &level, 4, 3);
	return one - 1;
}

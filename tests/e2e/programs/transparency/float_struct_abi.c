// Values passed and returned in x87 registers, register pairs and memory arrive intact.
// expect-calls: extend=9000 rotate=9000 rotate_long=9000 bump_pair=9000 bump_block=9000
// flags: -lm
// compilers: gcc
#include <complex.h>
#include <stdio.h>

#include "traced.h"

struct pair {
	long count;
	double weight;
};

struct block {
	long cells[6];
};

TRACED static long double extend(long double x)
{
	return x + 0.1L;
}

TRACED static double complex rotate(double complex z)
{
	return CMPLX(1 - cimag(z), creal(z) * 0.999);
}

TRACED static long double complex rotate_long(long double complex z)
{
	return CMPLXL(1 - cimagl(z), creall(z) * 0.999L);
}

TRACED static struct pair bump_pair(struct pair p)
{
	return (struct pair){ p.count + 3, p.weight + 0.25 };
}

TRACED static struct block bump_block(struct block b, int index)
{
	b.cells[index % 6] += index;
	return b;
}

int main(void)
{
	long double x = 0;
	double complex z = 1, roots = 0;
	long double complex w = 1;
	struct pair p = { 0 };
	struct block b = { 0 };
	for (int i = 0; i < 9000; i++) {
		x = extend(x);
		z = rotate(z);
		roots += csqrt(z);
		w = rotate_long(w);
		p = bump_pair(p);
		b = bump_block(b, i);
	}
	printf("%La %a %a %La %La\n", x, creal(roots), cimag(roots), creall(w), cimagl(w));
	printf("%ld %a %ld %ld\n", p.count, p.weight, b.cells[0], b.cells[5]);
	return 0;
}

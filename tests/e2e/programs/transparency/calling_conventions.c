// Variadic, x87, complex, 128-bit and Windows-convention calls keep every register.
// expect-calls: add_all=1 widen=1 rotate=1 square=1 windows=1
// needs-cpu: sse2
// flags: -lm
#include <complex.h>
#include <stdarg.h>
#include <stdio.h>

#include "traced.h"

TRACED static double add_all(int count, ...)
{
	va_list list;
	va_start(list, count);
	double sum = 0;
	while (count--)
		sum += va_arg(list, double);
	va_end(list);
	return sum;
}

TRACED long double widen(long double x, int y)
{
	return x / y;
}

TRACED long double complex rotate(long double complex z)
{
	return z * I;
}

TRACED unsigned __int128 square(unsigned __int128 x)
{
	return x * x;
}

TRACED __attribute__((ms_abi)) double windows(long a, double b, long c, double d, long e)
{
	return a + b * c + d * e;
}

int main(int argc, char **argv)
{
	(void)argv;
	long double complex z = rotate(widen(argc, 3) + 2 * I);
	unsigned __int128 big = square(0xfedcba9876543210ULL + argc);
	printf("%f %.19Lf %.19Lf\n", add_all(9, 1., 2., 3., 4., 5., 6., 7., 8., 9.), creall(z), cimagl(z));
	printf("%lx %lx %f\n", (long)(big >> 64), (long)big, windows(argc, 2, 3, 4, 5));
	return 0;
}

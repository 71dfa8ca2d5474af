// With -fipa-ra, gcc keeps values in caller-saved registers across a callee it has analysed.
// expect-calls: mix_integers=1 mix_doubles=1 nudge=40000
#include <stdio.h>

#include "traced.h"

// Deliberately not noipa: the callers must know which registers this leaves alone.
__attribute__((noinline, noclone)) static unsigned long nudge(unsigned long x)
{
	volatile unsigned long value = x;
	return value + 1;
}

TRACED static unsigned long mix_integers(unsigned long seed, int rounds)
{
	unsigned long a = seed, b = a * 3, c = a * 5, d = a * 7, e = a * 11, f = a * 13;
	unsigned long g = a * 17, h = a * 19, i = a * 23, j = a * 29, k = a * 31;
	while (rounds--) {
		a = nudge(a ^ k);
		b += a, c ^= b, d += c, e ^= d, f += e;
		g ^= f, h += g, i ^= h, j += i, k ^= j;
	}
	return a + b + c + d + e + f + g + h + i + j + k;
}

TRACED static double mix_doubles(double seed, int rounds)
{
	double a = seed, b = a + 1, c = a + 2, d = a + 3, e = a + 4, f = a + 5;
	double g = a + 6, h = a + 7, i = a + 8, j = a + 9, k = a + 10, l = a + 11;
	while (rounds--) {
		a += nudge(rounds) % 7;
		b += a, c += b, d += c, e += d, f += e;
		g += f, h += g, i += h, j += i, k += j, l += k;
	}
	return a + b + c + d + e + f + g + h + i + j + k + l;
}

int main(void)
{
	printf("%lx\n", mix_integers(12345, 20000));
	printf("%a\n", mix_doubles(0.5, 20000));
	return 0;
}

// All eight ymm argument registers and a ymm return value keep their upper halves.
// expect-calls: add_eight=30000
// flags: -mavx2
// needs-cpu: avx2
#include <immintrin.h>
#include <stdio.h>

#include "traced.h"

typedef __m256d vector;

TRACED static vector add_eight(vector a, vector b, vector c, vector d, vector e, vector f, vector g, vector h)
{
	return a + b + c + d + e + f + g + h;
}

int main(void)
{
	vector total = { 0 }, step = { 1, 2, 3, 4 };
	for (int i = 0; i < 30000; i++)
		total = add_eight(total, step, step * 2, step * 3, step * 4, step * 5, step * 6, step * 7);
	for (int lane = 0; lane < 4; lane++)
		printf("%.0f\n", total[lane]);
	return 0;
}

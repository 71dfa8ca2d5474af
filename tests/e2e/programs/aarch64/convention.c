// One function for each rule of the procedure call standard.
#define FUNCTION __attribute__((noinline, used))

struct floats {
	float x, y, z;
};
struct doubles {
	double a, b, c, d;
};
struct mixed {
	float f;
	int i;
	double d;
};
struct large {
	long a, b, c;
};

FUNCTION struct floats homogeneous(int n, struct floats f, struct doubles d, float last)
{
	return (struct floats){ f.z, (float)d.d, last + (float)n };
}

FUNCTION double out_of_vectors(struct doubles a, struct floats b, struct floats spilled, double after)
{
	return a.a + b.x + spilled.x + after;
}

FUNCTION struct mixed in_integers(struct mixed m, struct large copied)
{
	m.i += (int)copied.c;
	return m;
}

FUNCTION long even_pair(int first, __int128 wide, int next)
{
	return first + (long)wide + next;
}

FUNCTION long out_of_integers(long a, long b, long c, long d, long e, long f, long g, struct mixed spilled,
			      long after)
{
	return a + b + c + d + e + f + g + spilled.i + after;
}

FUNCTION long double quadruple(long double a, double b)
{
	return a * b;
}

FUNCTION struct large large_result(long first)
{
	return (struct large){ first, 0, 0 };
}

int main(void)
{
	struct floats f = { 1, 2, 3 };
	struct doubles d = { 4, 5, 6, 7 };
	struct mixed m = { 1.5F, 2, 3.5 };
	homogeneous(1, f, d, 8);
	out_of_vectors(d, f, f, 9);
	in_integers(m, (struct large){ 10, 20, 30 });
	even_pair(1, 2, 3);
	out_of_integers(1, 2, 3, 4, 5, 6, 7, m, 8);
	quadruple(-1.25L, 2);
	large_result(5);
	return 0;
}

// Exceptions pass through qsort and call_once, and one is thrown and caught while another unwinds.
// expect-calls: compare=10 initialise=10 tidy=20 leaf=40
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "traced.h"

DEFINE_LEAF

TRACED static int compare(const void *, const void *)
{
	throw leaf(1);
}

TRACED static void initialise()
{
	throw leaf(2);
}

TRACED static void tidy()
{
	try {
		throw leaf(3);
	} catch (int) {
	}
}

struct Guard {
	~Guard()
	{
		tidy();
	}
};

int main()
{
	int sum = 0, items[] = { 2, 1 };
	std::once_flag once;
	for (int i = 0; i < 20; i++) {
		try {
			Guard guard;
			if (i % 2)
				std::qsort(items, 2, sizeof(int), compare);
			else
				std::call_once(once, initialise);
		} catch (int thrown) {
			sum += thrown;
		}
	}
	std::printf("sum %d\n", sum);
}

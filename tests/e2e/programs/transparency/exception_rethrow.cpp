// An exception is caught and rethrown at every level of a recursion.
// expect-calls: relay=300 leaf=300
#include <cstdio>

#include "traced.h"

DEFINE_LEAF

TRACED static int relay(int depth)
{
	volatile int level = depth;
	if (level == 0)
		throw 0;
	try {
		return relay(depth - 1) + level;
	} catch (int &hops) {
		hops = leaf(hops);
		throw;
	}
}

int main()
{
	int sum = 0;
	for (int round = 0; round < 50; round++) {
		try {
			relay(5);
		} catch (int hops) {
			sum += leaf(hops);
		}
	}
	std::printf("sum %d\n", sum);
}

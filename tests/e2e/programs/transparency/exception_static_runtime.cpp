// Exceptions with the C++ runtime linked statically, where __cxa_throw cannot be interposed.
// expect-calls: descend=80 leaf=20
// flags: -static-libstdc++ -static-libgcc
#include <cstdio>

#include "traced.h"

DEFINE_LEAF

TRACED static int descend(int depth)
{
	volatile int level = depth;
	if (level == 0)
		throw 41;
	return descend(depth - 1) + level;
}

int main()
{
	int sum = 0;
	for (int round = 0; round < 20; round++) {
		try {
			descend(3);
		} catch (int code) {
			sum += leaf(code);
		}
	}
	std::printf("sum %d\n", sum);
}

// Boost.Context fibers, one of which throws and one of which is destroyed while suspended.
// expect-calls: produce=2 leaf=15
// flags: -lboost_context
#include <boost/context/fiber.hpp>
#include <cstdio>

#include "traced.h"

using boost::context::fiber;

DEFINE_LEAF

struct Guard {
	~Guard()
	{
		std::puts("unwound");
	}
};

TRACED static fiber produce(fiber &&caller)
{
	Guard guard;
	for (int i = 0; i < 10; i++) {
		try {
			throw leaf(i);
		} catch (int thrown) {
			std::printf("%d\n", thrown);
		}
		caller = std::move(caller).resume();
	}
	return std::move(caller);
}

int main()
{
	fiber whole(produce), abandoned(produce);
	for (int i = 0; whole; i++) {
		whole = std::move(whole).resume();
		if (i < 5)
			abandoned = std::move(abandoned).resume();
	}
}

// A C++20 generator is resumed alternately by two threads and ends with an exception.
// expect-calls: leaf=40
// flags: -std=c++20
#include <coroutine>
#include <cstdio>
#include <thread>

#include "traced.h"

DEFINE_LEAF

struct Generator {
	struct promise_type {
		int value = 0;
		Generator get_return_object()
		{
			return { Handle::from_promise(*this) };
		}
		std::suspend_always initial_suspend()
		{
			return {};
		}
		std::suspend_always final_suspend() noexcept
		{
			return {};
		}
		std::suspend_always yield_value(int next)
		{
			value = next;
			return {};
		}
		void return_void()
		{
		}
		void unhandled_exception()
		{
			value = -1;
		}
	};
	using Handle = std::coroutine_handle<promise_type>;
	Handle handle;
};

static Generator count_to(int limit)
{
	for (int i = 0; i < limit; i++)
		co_yield leaf(i);
	throw limit;
}

int main()
{
	auto handle = count_to(40).handle;
	int sum = 0;
	for (int turn = 0; !handle.done(); turn++) {
		if (turn % 2)
			std::thread([handle] { handle.resume(); }).join();
		else
			handle.resume();
		sum += handle.promise().value;
	}
	handle.destroy();
	std::printf("sum %d\n", sum);
}

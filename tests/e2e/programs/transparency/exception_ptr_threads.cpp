// Threads throw concurrently and hand their exceptions to main, which rethrows them.
// expect-calls: fail=100 replay=100 leaf=100
#include <cstdio>
#include <exception>
#include <thread>

#include "traced.h"

constexpr int THREADS = 4, EACH = 25;
static std::exception_ptr errors[THREADS * EACH];

DEFINE_LEAF

TRACED static void fail(int code)
{
	volatile int thrown = code;
	throw int(thrown);
}

static void worker(int first)
{
	for (int i = first; i < first + EACH; i++) {
		try {
			fail(i);
		} catch (...) {
			errors[i] = std::current_exception();
		}
	}
}

TRACED static void replay(int index)
{
	volatile int slot = index;
	std::rethrow_exception(errors[slot]);
}

int main()
{
	std::thread threads[THREADS];
	for (int i = 0; i < THREADS; i++)
		threads[i] = std::thread(worker, i * EACH);
	for (auto &thread : threads)
		thread.join();
	int sum = 0;
	for (int i = 0; i < THREADS * EACH; i++) {
		try {
			replay(i);
		} catch (int code) {
			sum += leaf(code);
		}
	}
	std::printf("sum %d\n", sum);
}

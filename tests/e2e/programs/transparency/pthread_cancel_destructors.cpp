// Cancelling a blocked thread runs the destructors of every frame on its stack.
// expect-calls: hold=20 leaf=20
#include <cstdio>
#include <pthread.h>
#include <unistd.h>

#include "traced.h"

static int destroyed;

DEFINE_LEAF

struct Guard {
	~Guard()
	{
		destroyed = leaf(destroyed);
	}
};

TRACED static void hold(int depth)
{
	volatile int level = depth;
	Guard guard;
	if (level > 0)
		hold(depth - 1);
	else
		pause(); // The thread's first cancellation point.
}

static void *worker(void *)
{
	hold(3);
	return nullptr;
}

int main()
{
	for (int round = 0; round < 5; round++) {
		pthread_t thread;
		void *result;
		pthread_create(&thread, nullptr, worker, nullptr);
		usleep(10000);
		pthread_cancel(thread);
		pthread_join(thread, &result);
		std::printf("cancelled %d destroyed %d\n", result == PTHREAD_CANCELED, destroyed);
	}
}

// Threads are cancelled at any instruction of a loop of calls, hooks included.
// expect-calls: finish=20
// modes: pg fentry patch
#include <atomic>
#include <cstdio>
#include <pthread.h>
#include <unistd.h>

#include "traced.h"

DEFINE_LEAF

static std::atomic<int> started, finished;

TRACED static void finish()
{
	finished++;
}

struct Guard {
	~Guard()
	{
		finish();
	}
};

TRACED static void spin()
{
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
	started.fetch_add(1);
	for (;;)
		leaf(1);
}

static void (*volatile may_unwind)() = spin;

static void *run(void *)
{
	Guard guard;
	may_unwind();
	return nullptr;
}

int main()
{
	for (int i = 0; i < 20; i++) {
		pthread_t thread;
		pthread_create(&thread, nullptr, run, nullptr);
		while (started <= i)
			usleep(100);
		usleep(300);
		pthread_cancel(thread);
		pthread_join(thread, nullptr);
	}
	// The trace counts the destructors. Untraced, AArch64 skips them for a thread that is in mcount's PLT entry.
	std::printf("started %d\n", started.load());
}

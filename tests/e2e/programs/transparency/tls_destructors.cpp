// thread_local and pthread key destructors call traced functions while their thread is ending.
// expect-calls: release_local=4 release_key=8
#include <cstdio>
#include <pthread.h>

#include "traced.h"

static pthread_key_t key;
static int first_pass, second_pass;

TRACED static void release_local(int id)
{
	volatile int owner = id;
	std::printf("local %d\n", owner);
}

TRACED static void release_key(void *value)
{
	void *volatile pass = value;
	std::printf("key pass %d\n", pass == &first_pass ? 1 : 2);
	if (pass == &first_pass)
		pthread_setspecific(key, &second_pass);
}

struct Local {
	int id = 0;
	~Local()
	{
		release_local(id);
	}
};
static thread_local Local local;

static void *worker(void *arg)
{
	local.id = *static_cast<int *>(arg);
	pthread_setspecific(key, &first_pass);
	return nullptr;
}

int main()
{
	pthread_key_create(&key, release_key);
	for (int id = 0; id < 4; id++) {
		pthread_t thread;
		pthread_create(&thread, nullptr, worker, &id);
		pthread_join(thread, nullptr);
	}
}

// Gets into an interpreter that is already running. That takes the interpreter's lock, which the thread that
// the recorder has borrowed cannot wait for. So a thread of our own does, and then ends.
#include <linux/futex.h>
#include <time.h>

#include "libmcount/python/api.h"
#include "libmcount/python/python.h"
#include "libmcount/recorder.h"

// An interpreter that has only just been started gets this long to come up.
#define START_POLL_NS 1000000
#define START_POLLS 1000

EXPORTED void uftrace_python_attach(struct python_attach *attach);

static uint32_t pending_threads;

static bool wait_for_interpreter(void)
{
	for (unsigned i = 0; i < START_POLLS && !PY(Py_IsInitialized)(); i++)
		system_call(SYS_futex, &i, FUTEX_WAIT, i, &(struct timespec){ .tv_nsec = START_POLL_NS });
	return PY(Py_IsInitialized)();
}

static void *begin_on_own_thread(void *unused)
{
	if (recorder_is_active() && python_connect() && wait_for_interpreter()) {
		int lock_state = PY(PyGILState_Ensure)();
		if (recorder_is_active())
			python_begin_midway();
		PY(PyGILState_Release)(lock_state);
	}
	__atomic_fetch_sub(&pending_threads, 1, __ATOMIC_RELEASE);
	return unused;
}

// The new thread inherits a mask that blocks all signals.
void uftrace_python_attach(struct python_attach *attach)
{
	int (*create)(uintptr_t *, void *, void *(*)(void *), void *) = (void *)attach->pthread_create;
	int (*detach)(uintptr_t) = (void *)attach->pthread_detach;
	uintptr_t thread;
	__atomic_fetch_add(&pending_threads, 1, __ATOMIC_RELAXED);
	if (create(&thread, NULL, begin_on_own_thread, NULL)) {
		__atomic_fetch_sub(&pending_threads, 1, __ATOMIC_RELAXED);
		return;
	}
	detach(thread);
	attach->pending_threads = (uintptr_t)&pending_threads;
}

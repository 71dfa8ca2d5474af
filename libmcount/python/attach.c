// Gets into an interpreter that is already running, which takes the interpreter's lock. The thread that the
// recorder has borrowed may be anywhere, so it leaves that to a pending call or to a thread of our own.
#include "libmcount/python/api.h"
#include "libmcount/python/python.h"
#include "libmcount/recorder.h"

EXPORTED void uftrace_python_attach(struct python_attach *attach);

static uint32_t waiting_threads;
static bool is_call_pending;

static int begin_in_pending_call(void *unused)
{
	(void)unused;
	is_call_pending = false;
	python_begin_midway();
	return 0;
}

static bool add_pending_call(void)
{
	if (__atomic_exchange_n(&is_call_pending, true, __ATOMIC_SEQ_CST) ||
	    !PY(Py_AddPendingCall)(begin_in_pending_call, NULL))
		return true;
	return is_call_pending = false;
}

static void *begin_on_own_thread(void *unused)
{
	if (PY(Py_IsInitialized)()) {
		int lock_state = PY(PyGILState_Ensure)();
		python_begin_midway();
		PY(PyGILState_Release)(lock_state);
	}
	__atomic_fetch_sub(&waiting_threads, 1, __ATOMIC_RELEASE);
	return unused;
}

// It inherits a mask that blocks all signals.
static bool start_thread(const struct python_attach *attach)
{
	int (*create)(uintptr_t *, void *, void *(*)(void *), void *) = (void *)attach->pthread_create;
	int (*detach)(uintptr_t) = (void *)attach->pthread_detach;
	uintptr_t thread;
	__atomic_fetch_add(&waiting_threads, 1, __ATOMIC_RELAXED);
	if (create(&thread, NULL, begin_on_own_thread, NULL)) {
		__atomic_fetch_sub(&waiting_threads, 1, __ATOMIC_RELAXED);
		return false;
	}
	detach(thread);
	return true;
}

// Pending calls run only on the main thread, which may be asleep while others work. A program with no other
// may never let go of the lock, as in uWSGI, and a child that it forks would wait for our thread for ever.
void uftrace_python_attach(struct python_attach *attach)
{
	attach->waiting_threads = (uintptr_t)&waiting_threads;
	attach->result = TAKEOVER_DONE;
	if (!recorder_is_active() || !python_connect())
		return;
	void *thread = PY(Py_IsInitialized)()
			       ? PY(PyInterpreterState_ThreadHead)(PY(PyInterpreterState_Main)())
			       : NULL;
	if (!thread)
		attach->result = TAKEOVER_BUSY;
	else if (!(PY(PyThreadState_Next)(thread) ? start_thread(attach) : add_pending_call()))
		attach->result = TAKEOVER_FAILED;
}

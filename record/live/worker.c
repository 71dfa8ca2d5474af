#include "record/live/worker.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/wait.h>

#include "utils/log.h"

#define POLL_NS 100000000

// Shared with the worker, which has it as its standard input.
struct order {
	struct repatch repatch;
	gint is_done;
	char failure[1024];
};

static struct order *order_map(int file)
{
	void *order = mmap(NULL, sizeof(struct order), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	return order == MAP_FAILED ? NULL : order;
}

static void order_release(struct order **order)
{
	if (*order)
		munmap(*order, sizeof(**order));
}

static void carry_out(struct order *order, struct session *session)
{
	scoped(error) err = repatch_run(&order->repatch, session);
	g_strlcpy(order->failure, err ? error_message(err) : "", sizeof(order->failure));
	g_atomic_int_set(&order->is_done, true);
}

struct error *worker_main(void)
{
	prctl(PR_SET_NAME, WORKER_NAME);
	scoped(order) order = order_map(STDIN_FILENO);
	if (!order)
		return error_create(WORKER_NAME " is for uftrace's own use");
	// The memory is gone only if uftrace is.
	struct session *session = shmat(order->repatch.segment_id, NULL, 0);
	if (session != (void *)-1)
		carry_out(order, session);
	return NULL;
}

// What is sent to uftrace's process group does not reach it, and it ends for no signal but SIGKILL.
// 0 if it cannot be started.
static pid_t spawn_worker(int order_file)
{
	posix_spawnattr_t attributes;
	posix_spawn_file_actions_t files;
	sigset_t all;
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, &all);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, order_file, STDIN_FILENO);
	char name[] = WORKER_NAME;
	pid_t worker;
	int failure = posix_spawn(&worker, "/proc/self/exe", &files, &attributes, (char *[]){ name, NULL },
				  environ);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return failure ? 0 : worker;
}

struct work_in_progress {
	struct order *order;
	struct recorder *recorder;
	pid_t worker; // 0 if a thread does the work
};

// SIGCHLD rings the doorbell for a worker.
static void serve_until_done(const struct work_in_progress *work)
{
	for (;;) {
		uint32_t doorbell = segment_doorbell(work->recorder->segment);
		if (work->worker ? waitpid(work->worker, NULL, WNOHANG)
				 : g_atomic_int_get(&work->order->is_done))
			return;
		recorder_serve(work->recorder);
		segment_sleep(work->recorder->segment, doorbell, POLL_NS);
	}
}

static void *work_on_thread(void *context)
{
	const struct work_in_progress *work = context;
	carry_out(work->order, work->recorder->segment->session);
	segment_ring_doorbell(work->recorder->segment);
	return NULL;
}

struct error *worker_repatch(struct recorder *recorder, uint32_t pid, enum repatch_kind kind)
{
	const struct segment *segment = recorder->segment;
	scoped_fd file = memfd_create(WORKER_NAME, MFD_CLOEXEC);
	scoped(order) order = ftruncate(file, sizeof(*order)) ? NULL : order_map(file);
	if (!order)
		return error_from_errno("cannot create shared memory");
	order->repatch = (struct repatch){ .kind = kind,
					   .pid = pid,
					   .segment_id = segment->settings.id,
					   .traces_python = segment->settings.traces_python,
					   .has_events = !event_choice_is_empty(
						   planner_events(recorder->planner)->choice) };
	g_strlcpy(order->repatch.library_path, segment->settings.library_path,
		  sizeof(order->repatch.library_path));

	struct work_in_progress work = { order, recorder, spawn_worker(file) };
	if (work.worker)
		serve_until_done(&work);
	// With kernel.yama.ptrace_scope at 1, only an ancestor may trace the program that we have started.
	if (!order->repatch.has_access) {
		pthread_t thread;
		work.worker = order->is_done = 0;
		if ((errno = pthread_create(&thread, NULL, work_on_thread, &work)))
			return error_from_errno("cannot start a thread");
		serve_until_done(&work);
		pthread_join(thread, NULL);
	}
	log_debug("session", "process %u was paused for %.3f ms at most", pid,
		  order->repatch.longest_pause / 1e6);
	if (!order->is_done)
		return error_create("uftrace's " WORKER_NAME " was killed; try again");
	return order->failure[0] ? error_create("%s", order->failure) : NULL;
}

#include "record/live/tracee.h"

#include <errno.h>

#include "record/clock.h"
#include "record/live/permission.h"
#include "record/live/ptrace_steps.h"
#include "record/live/remainder.h"
#include "record/process.h"

#define RETRY_STEP_US 50
#define LONGEST_RETRY_US 5000

static void stopped_thread_destroy(gpointer pointer)
{
	struct stopped_thread *thread = pointer;
	ptrace(PTRACE_DETACH, thread->tid, 0, 0);
	g_clear_pointer(&thread->frames, g_array_unref);
	g_free(thread);
}

struct error *tracee_open(uint32_t pid, struct tracee **ret)
{
	timer_t timer;
	if (!ptrace_start_waking(&timer))
		return error_from_errno("cannot create a timer");
	scoped(tracee) tracee = g_new(struct tracee, 1);
	*tracee = (struct tracee){ .pid = pid,
				   .wake_timer = timer,
				   .stopped = g_ptr_array_new_with_free_func(stopped_thread_destroy) };
	tracee->memory = process_memory_open(pid);
	struct error *err =
		tracee->memory < 0 ? permission_explain(pid, errno) : images_refresh(pid, &tracee->images);
	if (!err)
		*ret = g_steal_pointer(&tracee);
	return err;
}

void tracee_destroy(struct tracee *tracee)
{
	if (!tracee)
		return;
	tracee_resume_all(tracee);
	g_ptr_array_unref(tracee->stopped);
	images_destroy(tracee->images);
	fd_release(&tracee->memory);
	timer_delete(tracee->wake_timer);
	g_free(tracee);
}

static struct error *seize(uint32_t tid, GArray *seized)
{
	if (ptrace(PTRACE_SEIZE, tid, 0, PTRACE_O_TRACESYSGOOD)) {
		int cause = errno;
		return cause == ESRCH || process_is_zombie(tid) ? NULL : permission_explain(tid, cause);
	}
	thread_observe(tid);
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	g_array_append_val(seized, tid);
	return NULL;
}

bool tracee_load_state(const struct tracee *tracee, struct stopped_thread *thread)
{
	if (!ptrace_get_state(thread->tid, &thread->state))
		return false;
	thread_hide_interruption(&thread->state, thread->tid, tracee->memory);
	remainder_note_stop(tracee, thread);
	return ptrace_set_state(thread->tid, &thread->state);
}

static struct error *collect(struct tracee *tracee, uint32_t tid)
{
	struct stopped_thread thread = { .tid = tid };
	int stop = ptrace_wait_for_interruption(tid, tracee->deadline);
	if (stop == STOP_TIMED_OUT)
		return error_create(
			"its thread %u does not stop; it may be waiting for a disk or a network file system",
			tid);
	if (stop != STOP_ENDED && tracee_load_state(tracee, &thread))
		g_ptr_array_add(tracee->stopped, g_memdup2(&thread, sizeof(thread)));
	return NULL;
}

// They are all asked first, so that they stop at the same time.
static struct error *stop_threads(struct tracee *tracee, const uint32_t *tids, size_t count)
{
	g_autoptr(GArray) seized = g_array_new(false, false, sizeof(uint32_t));
	struct error *err = NULL;
	for (size_t i = 0; !err && i < count; i++)
		err = seize(tids[i], seized);
	for (guint i = 0; i < seized->len; i++) {
		scoped(error) failure = collect(tracee, g_array_index(seized, uint32_t, i));
		err = err ? err : g_steal_pointer(&failure);
	}
	return err;
}

struct error *tracee_stop_thread(struct tracee *tracee, uint32_t tid, struct stopped_thread **ret)
{
	guint index = tracee->stopped->len;
	struct error *err = stop_threads(tracee, &tid, 1);
	*ret = index < tracee->stopped->len ? tracee->stopped->pdata[index] : NULL;
	return err;
}

struct error *tracee_stop_all(struct tracee *tracee)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	for (;;) {
		g_autoptr(GArray) tids = process_threads(tracee->pid);
		for (guint i = tids->len; i-- > 0;)
			if (!g_hash_table_add(seen, GUINT_TO_POINTER(g_array_index(tids, uint32_t, i))))
				g_array_remove_index(tids, i);
		if (!tids->len)
			break;
		struct error *err = stop_threads(tracee, (const uint32_t *)tids->data, tids->len);
		if (err)
			return err;
	}
	return tracee->stopped->len ? images_refresh(tracee->pid, &tracee->images)
				    : error_create("it has ended");
}

static void prepare_to_resume(const struct tracee *tracee, struct stopped_thread *thread)
{
	if (!remainder_begin(tracee, thread) && KERNEL_HIDES_RESTARTS && thread_is_blocked(&thread->state))
		ptrace_resume_system_call(thread->tid, tracee->deadline);
}

void tracee_resume_all(struct tracee *tracee)
{
	for (guint i = 0; i < tracee->stopped->len; i++)
		prepare_to_resume(tracee, tracee->stopped->pdata[i]);
	g_ptr_array_set_size(tracee->stopped, 0);
}

bool tracee_wait_for_retry(struct tracee *tracee, unsigned tries)
{
	tracee_resume_all(tracee);
	g_usleep(MIN((tries + 1) * RETRY_STEP_US, LONGEST_RETRY_US));
	return clock_monotonic_ns() < tracee->deadline;
}

bool tracee_read(const struct tracee *tracee, uint64_t address, void *bytes, size_t size)
{
	return pread(tracee->memory, bytes, size, address) == (ssize_t)size;
}

bool tracee_write(const struct tracee *tracee, uint64_t address, const void *bytes, size_t size)
{
	return pwrite(tracee->memory, bytes, size, address) == (ssize_t)size;
}

const GArray *tracee_frames(const struct tracee *tracee, struct stopped_thread *thread)
{
	if (!thread->frames)
		thread->frames = images_unwind(tracee->images, thread->tid);
	return thread->frames;
}

void tracee_move(struct stopped_thread *thread, uint64_t next_address)
{
	thread_move(&thread->state, next_address);
	ptrace_set_state(thread->tid, &thread->state);
}

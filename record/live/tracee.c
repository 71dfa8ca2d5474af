#include "record/live/tracee.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "abi/sandbox.h"
#include "plan/machine.h"
#include "record/clock.h"
#include "record/live/permission.h"
#include "record/live/remainder.h"
#include "record/process.h"

#define MAX_VECTOR_BYTES (64 << 10)
#define VDSO_SEARCH_BYTES 4096
#define SYSCALL_STOP (SIGTRAP | 0x80)
#define RED_ZONE 128
#define WAKE_SIGNAL SIGURG
#define WAKE_INTERVAL_NS 100000000
#define RETRY_STEP_US 50
#define LONGEST_RETRY_US 5000

#define SIGNAL_BIT(number) (1ULL << ((number)-1))
// Blocking one of these would make the kernel forget the program's handler if it came.
#define FAULT_SIGNALS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGSYS))

// Or else the number of a signal that is about to be delivered.
enum stop {
	STOP_ENDED = -1,
	STOP_TIMED_OUT = -2,
	STOP_INTERRUPTED = -3,
	STOP_AT_SYSTEM_CALL = -4,
};

static void stopped_thread_destroy(gpointer pointer)
{
	struct stopped_thread *thread = pointer;
	ptrace(PTRACE_DETACH, thread->tid, 0, 0);
	g_clear_pointer(&thread->frames, g_array_unref);
	g_free(thread);
}

static void wake(int number)
{
	(void)number;
}

// waitid() has no timeout, so a signal ends it every so often.
static bool start_waking(timer_t *timer)
{
	const struct timespec interval = { .tv_nsec = WAKE_INTERVAL_NS };
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = WAKE_SIGNAL };
	event._sigev_un._tid = gettid();
	sigset_t signals;
	sigemptyset(&signals);
	sigaddset(&signals, WAKE_SIGNAL);
	sigaction(WAKE_SIGNAL, &(struct sigaction){ .sa_handler = wake }, NULL);
	pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
	return !timer_create(CLOCK_MONOTONIC, &event, timer) &&
	       !timer_settime(*timer, 0, &(struct itimerspec){ interval, interval }, NULL);
}

struct error *tracee_open(uint32_t pid, struct tracee **ret)
{
	timer_t timer;
	if (!start_waking(&timer))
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

// Nothing is collected: an exit status belongs to the parent, and a signal must outlive us.
static int wait_for_stop(const struct tracee *tracee, uint32_t tid)
{
	siginfo_t info;
	while (waitid(P_PID, tid, &info, WEXITED | WSTOPPED | WNOWAIT | __WALL)) {
		if (errno != EINTR || process_is_zombie(tid))
			return STOP_ENDED;
		if (clock_monotonic_ns() > tracee->deadline)
			return STOP_TIMED_OUT;
	}
	if (info.si_code != CLD_TRAPPED)
		return STOP_ENDED;
	return info.si_status >> 8              ? STOP_INTERRUPTED
	       : info.si_status == SYSCALL_STOP ? STOP_AT_SYSTEM_CALL
						: info.si_status;
}

static bool transfer_state(enum __ptrace_request request, uint32_t tid, struct thread_state *state)
{
	return !ptrace(request, tid, NT_PRSTATUS,
		       &(struct iovec){ &state->registers, sizeof(state->registers) });
}

// Any other stop uses up the request to interrupt.
static int wait_for_interruption(const struct tracee *tracee, uint32_t tid)
{
	int stop;
	while ((stop = wait_for_stop(tracee, tid)) > 0 || stop == STOP_AT_SYSTEM_CALL) {
		ptrace(PTRACE_INTERRUPT, tid, 0, 0);
		ptrace(PTRACE_CONT, tid, 0, (long)MAX(stop, 0));
	}
	return stop;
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

static bool load_state(const struct tracee *tracee, struct stopped_thread *thread)
{
	if (!transfer_state(PTRACE_GETREGSET, thread->tid, &thread->state))
		return false;
	thread_hide_interruption(&thread->state, thread->tid, tracee->memory);
	remainder_note_stop(tracee, thread);
	return transfer_state(PTRACE_SETREGSET, thread->tid, &thread->state);
}

// Takes a blocked thread to the start of its system call. Signals wait until then, so that they end the
// call as they would have, and are not handled just before it. True if one came; otherwise `skips` keeps the
// kernel from making the call, and a seccomp filter from seeing it.
static bool enter_system_call(const struct tracee *tracee, uint32_t tid, bool skips)
{
	uint64_t mask;
	int stop = 0;
	bool is_masked = false;
	do {
		if (stop > 0 && !is_masked)
			is_masked = !ptrace(PTRACE_GETSIGMASK, tid, sizeof(mask), &mask) &&
				    !ptrace(PTRACE_SETSIGMASK, tid, sizeof(mask),
					    &(uint64_t){ mask | ~FAULT_SIGNALS });
		ptrace(skips && !is_masked ? PTRACE_SYSEMU : PTRACE_SYSCALL, tid, 0, (long)MAX(stop, 0));
		stop = wait_for_stop(tracee, tid);
	} while (stop > 0 || stop == STOP_INTERRUPTED);
	if (is_masked)
		ptrace(PTRACE_SETSIGMASK, tid, sizeof(mask), &mask);
	thread_observe(tid);
	return is_masked;
}

// Detaching wakes a thread as a signal does, so a call that this would end is left for it to start.
static void resume_system_call(const struct tracee *tracee, uint32_t tid)
{
	struct thread_state state;
	bool backs_out = transfer_state(PTRACE_GETREGSET, tid, &state) && thread_call_fails_at_detach(&state);
	if (!enter_system_call(tracee, tid, backs_out) && backs_out &&
	    transfer_state(PTRACE_SETREGSET, tid, &state))
		thread_skip_system_call(tid);
}

static bool interrupt(const struct tracee *tracee, uint32_t tid)
{
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	ptrace(PTRACE_CONT, tid, 0, 0);
	return wait_for_interruption(tracee, tid) == STOP_INTERRUPTED;
}

static struct error *collect(struct tracee *tracee, uint32_t tid)
{
	struct stopped_thread thread = { .tid = tid };
	int stop = wait_for_interruption(tracee, tid);
	if (stop == STOP_TIMED_OUT)
		return error_create(
			"its thread %u does not stop; it may be waiting for a disk or a network file system",
			tid);
	if (stop != STOP_ENDED && load_state(tracee, &thread))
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
	if (remainder_begin(tracee, thread))
		transfer_state(PTRACE_SETREGSET, thread->tid, &thread->state);
	else if (KERNEL_HIDES_RESTARTS && thread_is_blocked(&thread->state))
		resume_system_call(tracee, thread->tid);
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
	transfer_state(PTRACE_SETREGSET, thread->tid, &thread->state);
}

// Another thread's own stack ends in libc's code. The main stack grows.
uint64_t tracee_own_stack_room(const struct tracee *tracee, struct stopped_thread *thread, size_t size)
{
	g_autoptr(GArray) mappings = mappings_read(tracee->pid);
	const GArray *frames = tracee_frames(tracee, thread);
	if (!mappings || !frames->len)
		return 0;
	const struct stack_frame *innermost = (const void *)frames->data,
				 *outermost = innermost + frames->len - 1;
	const struct image *libc = images_named(tracee->images, "libc.so.");
	const struct mapping *own = mappings_at(mappings, innermost->stack_pointer);
	const struct image *first = images_at(tracee->images, outermost->address);
	bool is_from_libc = frames->len > 2 && first && (first == libc || first->is_program) &&
			    images_at(tracee->images, outermost[-1].address) == libc;
	return own && is_from_libc &&
			       (own->end == tracee->images->main_stack_top ||
				innermost->stack_pointer - own->start > size)
		       ? innermost->stack_pointer - RED_ZONE
		       : 0;
}

// Reading a filter takes privileges. Without them, only those that we run under ourselves are trusted.
static struct error *check_sandbox(const struct stopped_thread *thread)
{
	uint64_t count = process_status_number(thread->tid, "Seccomp_filters");
	g_autofree struct sock_filter *steps = count ? g_new(struct sock_filter, BPF_MAXINSNS) : NULL;
	for (uint64_t i = 0; i < count; i++) {
		long length = ptrace(PTRACE_SECCOMP_GET_FILTER, thread->tid, i, steps);
		if (length < 0 && count > process_status_number(getpid(), "Seccomp_filters"))
			return error_create("it has a seccomp filter that might kill it; run uftrace as "
					    "root, which can check that");
		if (length >= 0 && sandbox_room(steps, length, MACHINE_ELF_TYPE) != ROOM_FOR_STARTING)
			return error_create("its seccomp filter would kill it for the tracer's system calls; "
					    "run it without the filter");
	}
	return process_status_number(thread->tid, "Seccomp") == SECCOMP_MODE_STRICT
		       ? error_create(
				 "it runs under strict seccomp, which would kill it; run it without that")
		       : NULL;
}

static int run_until_return(const struct tracee *tracee, uint32_t tid, const struct call_frame *frame)
{
	struct thread_state state;
	for (int stop = 0;;) {
		ptrace(PTRACE_SYSCALL, tid, 0, (long)MAX(stop, 0));
		stop = wait_for_stop(tracee, tid);
		if (stop == STOP_ENDED || stop == STOP_TIMED_OUT ||
		    (stop > 0 && (SIGNAL_BIT(stop) & FAULT_SIGNALS)))
			return stop;
		if (stop == STOP_AT_SYSTEM_CALL && transfer_state(PTRACE_GETREGSET, tid, &state) &&
		    call_frame_is_returning(frame, &state))
			return stop;
	}
}

// What a thread has besides its general registers.
struct saved_extras {
	GByteArray *vectors;
	uint64_t signal_mask;
};

static void saved_extras_clear(struct saved_extras *extras)
{
	g_byte_array_unref(extras->vectors);
}

#define scoped_extras __attribute__((cleanup(saved_extras_clear))) struct saved_extras

// There are no vectors if that fails.
static struct saved_extras save_extras(uint32_t tid)
{
	struct saved_extras extras = { .vectors = g_byte_array_sized_new(MAX_VECTOR_BYTES) };
	struct iovec room = { extras.vectors->data, MAX_VECTOR_BYTES };
	if (!ptrace(PTRACE_GETREGSET, tid, VECTOR_REGISTER_SET, &room) &&
	    !ptrace(PTRACE_GETSIGMASK, tid, sizeof(extras.signal_mask), &extras.signal_mask))
		g_byte_array_set_size(extras.vectors, room.iov_len);
	return extras;
}

// sigreturn would lose what is left of a timeout, so it is skipped. The thread could go on after any step.
static void restore(const struct tracee *tracee, struct stopped_thread *thread,
		    const struct saved_extras *extras)
{
	struct thread_state plain = thread_self_contained(&thread->state);
	ptrace(PTRACE_SETREGSET, thread->tid, VECTOR_REGISTER_SET,
	       &(struct iovec){ extras->vectors->data, extras->vectors->len });
	ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(extras->signal_mask), &extras->signal_mask);
	transfer_state(PTRACE_SETREGSET, thread->tid, &plain);
	// A seccomp filter would take the skipped call for an unknown one. Whoever may read it may suspend
	// it.
	ptrace(PTRACE_SETOPTIONS, thread->tid, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_SUSPEND_SECCOMP);
	thread_skip_system_call(thread->tid);
	if (interrupt(tracee, thread->tid))
		transfer_state(PTRACE_SETREGSET, thread->tid, &thread->state);
	ptrace(PTRACE_SETOPTIONS, thread->tid, 0, PTRACE_O_TRACESYSGOOD);
}

// It is in the vDSO or in libc, by processor.
static uint64_t find_signal_return(const struct tracee *tracee)
{
	const size_t size = sizeof(SIGNAL_RETURN_CODE) - 1;
	const struct image *libc = images_named(tracee->images, "libc.so.");
	uint8_t vdso[VDSO_SEARCH_BYTES];
	const uint8_t *found = tracee_read(tracee, tracee->images->vdso, vdso, sizeof(vdso))
				       ? memmem(vdso, sizeof(vdso), SIGNAL_RETURN_CODE, size)
				       : NULL;
	if (found)
		return tracee->images->vdso + (found - vdso);
	return libc ? image_find_code(libc, SIGNAL_RETURN_CODE, size) : 0;
}

struct error *tracee_write_call_frame(const struct tracee *tracee, const struct stopped_thread *thread,
				      const struct call_request *request, struct call_frame *ret)
{
	scoped_extras extras = save_extras(thread->tid);
	struct call_request whole = *request;
	whole.vectors = extras.vectors;
	whole.signal_mask = extras.signal_mask;
	whole.signal_return = find_signal_return(tracee);
	if (!whole.signal_return)
		return error_create("its C library cannot be read; if that was upgraded, run uftrace as root "
				    "or restart the process");
	if (!extras.vectors->len)
		return error_from_errno("cannot read the registers of thread %u", thread->tid);
	*ret = call_frame_build(&thread->state, &whole);
	g_autoptr(GByteArray) bytes = g_steal_pointer(&ret->bytes);
	return tracee_write(tracee, ret->address, bytes->data, bytes->len)
		       ? NULL
		       : error_create("its thread %u has no room on its stack", thread->tid);
}

struct error *tracee_call(struct tracee *tracee, struct stopped_thread *thread,
			  const struct remote_call *call)
{
	if (thread_may_lose_timeout(&thread->state)) {
		enter_system_call(tracee, thread->tid, false);
		if (!interrupt(tracee, thread->tid) || !load_state(tracee, thread))
			return error_create("it has ended");
	}
	uint64_t data_address = (call->stack_top - call->size) & -16UL;
	const struct call_request request = { .function = call->function,
					      .arguments = { data_address, call->second_argument },
					      .stack_top = data_address };
	struct call_frame frame = { 0 };
	struct error *err = check_sandbox(thread);
	if (err || (err = tracee_write_call_frame(tracee, thread, &request, &frame)))
		return err;
	scoped_extras extras = save_extras(thread->tid);
	if (!tracee_write(tracee, data_address, call->data, call->size) ||
	    !transfer_state(PTRACE_SETREGSET, thread->tid, &frame.state))
		return error_create("its thread %u has no room on its stack", thread->tid);
	ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(uint64_t), &(uint64_t){ ~FAULT_SIGNALS });

	int stop = run_until_return(tracee, thread->tid, &frame);
	if (stop == STOP_ENDED || stop == STOP_TIMED_OUT)
		thread->cut_transfer.result = 0;
	if (stop == STOP_ENDED)
		return error_create("it has ended");
	if (stop == STOP_TIMED_OUT)
		return error_create("its thread %u is waiting for a lock that another holds; try again later",
				    thread->tid);
	tracee_read(tracee, data_address, call->data, call->size);
	restore(tracee, thread, &extras);
	return stop > 0 ? error_create("its thread %u could not run our code (%s); a seccomp filter may "
				       "forbid that",
				       thread->tid, strsignal(stop))
			: NULL;
}

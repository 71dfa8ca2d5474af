#include "record/live/remote_call.h"

#include <string.h>
#include <sys/uio.h>

#include "abi/sandbox.h"
#include "plan/machine.h"
#include "record/live/ptrace_steps.h"
#include "record/process.h"

#define MAX_VECTOR_BYTES (64 << 10)
#define VDSO_SEARCH_BYTES 4096
#define RED_ZONE 128

// Another thread's own stack ends in libc's code. The main stack grows.
uint64_t remote_stack_room(const struct tracee *tracee, struct stopped_thread *thread, size_t size)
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

// Filters that cannot be read are taken to be the ones that we run under ourselves, if there are no more.
bool remote_may_call(uint32_t tid, const struct system_call *call)
{
	struct seccomp_data data = { .nr = (int)call->number,
				     .arch = MACHINE_ELF_TYPE | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE };
	memcpy(data.args, call->arguments, sizeof(data.args));
	uint64_t count = process_status_number(tid, "Seccomp_filters");
	g_autofree struct sock_filter *steps = count ? g_new(struct sock_filter, BPF_MAXINSNS) : NULL;
	for (uint64_t i = 0; i < count; i++) {
		long length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, i, steps);
		if (length < 0)
			return count <= process_status_number(getpid(), "Seccomp_filters");
		if ((sandbox_verdict(steps, length, &data) & SECCOMP_RET_ACTION_FULL) != SECCOMP_RET_ALLOW)
			return false;
	}
	return true;
}

// One that is ignored by default, and that the program neither handles nor has yet to take. Or none.
static struct done_signal choose_done_signal(const struct tracee *tracee, uint32_t tid)
{
	struct signal_sets signals = process_signals(tid);
	uint64_t unused = ~(signals.pending | signals.handled);
	uint32_t number = unused & SIGNAL_BIT(SIGURG) ? SIGURG : unused & SIGNAL_BIT(SIGWINCH) ? SIGWINCH : 0;
	const struct system_call sending = { .number = SYS_tgkill,
					     .arguments = { tracee->pid, tid, number } };
	bool can_send = remote_may_call(tid, &sending) && !tgkill(getpid(), gettid(), 0);
	return (struct done_signal){ tracee->pid, tid, can_send ? number : 0 };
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

static bool is_own_signal(uint32_t tid)
{
	siginfo_t info;
	return !ptrace(PTRACE_GETSIGINFO, tid, 0, &info) && info.si_code == SI_TKILL;
}

// Gives STOP_AT_SYSTEM_CALL for the function's end, however that was seen.
static int run_until_return(const struct tracee *tracee, uint32_t tid, const struct call_frame *frame,
			    int done_signal)
{
	struct thread_state state;
	ptrace(PTRACE_SETSIGMASK, tid, sizeof(uint64_t),
	       &(uint64_t){ ~FAULT_SIGNALS & ~(done_signal ? SIGNAL_BIT(done_signal) : 0) });
	for (int stop = 0;;) {
		ptrace(done_signal ? PTRACE_CONT : PTRACE_SYSCALL, tid, 0, (long)MAX(stop, 0));
		stop = ptrace_wait(tid, tracee->deadline);
		if (stop == STOP_ENDED || stop == STOP_TIMED_OUT ||
		    (stop > 0 && (SIGNAL_BIT(stop) & FAULT_SIGNALS)))
			return stop;
		if (done_signal ? stop == done_signal && is_own_signal(tid)
				: stop == STOP_AT_SYSTEM_CALL && ptrace_get_state(tid, &state) &&
					  call_frame_is_returning(frame, &state))
			return STOP_AT_SYSTEM_CALL;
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
	ptrace_set_state(thread->tid, &plain);
	// A seccomp filter would take the skipped call for an unknown one. Whoever may read it may suspend
	// it.
	ptrace(PTRACE_SETOPTIONS, thread->tid, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_SUSPEND_SECCOMP);
	thread_skip_system_call(thread->tid);
	if (ptrace_interrupt(thread->tid, tracee->deadline))
		ptrace_set_state(thread->tid, &thread->state);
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

struct error *remote_call_write_frame(const struct tracee *tracee, const struct stopped_thread *thread,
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

struct error *remote_call(struct tracee *tracee, struct stopped_thread *thread,
			  const struct remote_call *call)
{
	if (thread_may_lose_timeout(&thread->state)) {
		ptrace_enter_system_call(thread->tid, false, tracee->deadline);
		if (!ptrace_interrupt(thread->tid, tracee->deadline) || !tracee_load_state(tracee, thread))
			return error_create("it has ended");
	}
	uint64_t data_address = (call->stack_top - call->size) & -16UL;
	const struct call_request request = { .function = call->function,
					      .arguments = { data_address, call->second_argument },
					      .stack_top = data_address };
	struct call_frame frame = { 0 };
	struct done_signal done =
		call->done_signal ? choose_done_signal(tracee, thread->tid) : (struct done_signal){ 0 };
	struct error *err = check_sandbox(thread);
	if (call->done_signal)
		*call->done_signal = done;
	if (err || (err = remote_call_write_frame(tracee, thread, &request, &frame)))
		return err;
	scoped_extras extras = save_extras(thread->tid);
	if (!tracee_write(tracee, data_address, call->data, call->size) ||
	    !ptrace_set_state(thread->tid, &frame.state))
		return error_create("its thread %u has no room on its stack", thread->tid);

	int stop = run_until_return(tracee, thread->tid, &frame, (int)done.number);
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

#include "record/live/ptrace_steps.h"

#include <errno.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "record/clock.h"
#include "record/process.h"

#define SYSCALL_STOP (SIGTRAP | 0x80)
#define WAKE_SIGNAL SIGURG
#define WAKE_INTERVAL_NS 100000000

static void wake(int number)
{
	(void)number;
}

bool ptrace_start_waking(timer_t *timer)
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

// Nothing is collected: an exit status belongs to the parent, and a signal must outlive us.
int ptrace_wait(uint32_t tid, uint64_t deadline)
{
	siginfo_t info;
	while (waitid(P_PID, tid, &info, WEXITED | WSTOPPED | WNOWAIT | __WALL)) {
		if (errno != EINTR || process_is_zombie(tid))
			return STOP_ENDED;
		if (clock_monotonic_ns() > deadline)
			return STOP_TIMED_OUT;
	}
	if (info.si_code != CLD_TRAPPED)
		return STOP_ENDED;
	return info.si_status >> 8              ? STOP_INTERRUPTED
	       : info.si_status == SYSCALL_STOP ? STOP_AT_SYSTEM_CALL
						: info.si_status;
}

bool ptrace_get_state(uint32_t tid, struct thread_state *state)
{
	return !ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS,
		       &(struct iovec){ &state->registers, sizeof(state->registers) });
}

bool ptrace_set_state(uint32_t tid, struct thread_state *state)
{
	return !ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS,
		       &(struct iovec){ &state->registers, sizeof(state->registers) });
}

// Any other stop uses up the request to interrupt.
int ptrace_wait_for_interruption(uint32_t tid, uint64_t deadline)
{
	int stop;
	while ((stop = ptrace_wait(tid, deadline)) > 0 || stop == STOP_AT_SYSTEM_CALL) {
		ptrace(PTRACE_INTERRUPT, tid, 0, 0);
		ptrace(PTRACE_CONT, tid, 0, (long)MAX(stop, 0));
	}
	return stop;
}

// Signals wait until then, so that they end the call as they would have, and are not handled just before it.
bool ptrace_enter_system_call(uint32_t tid, bool skips, uint64_t deadline)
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
		stop = ptrace_wait(tid, deadline);
	} while (stop > 0 || stop == STOP_INTERRUPTED);
	if (is_masked)
		ptrace(PTRACE_SETSIGMASK, tid, sizeof(mask), &mask);
	thread_observe(tid);
	return is_masked;
}

// Detaching wakes a thread as a signal does, so a call that this would end is left for it to start.
void ptrace_resume_system_call(uint32_t tid, uint64_t deadline)
{
	struct thread_state state;
	bool backs_out = ptrace_get_state(tid, &state) && thread_call_fails_at_detach(&state);
	if (!ptrace_enter_system_call(tid, backs_out, deadline) && backs_out && ptrace_set_state(tid, &state))
		thread_skip_system_call(tid);
}

bool ptrace_interrupt(uint32_t tid, uint64_t deadline)
{
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	ptrace(PTRACE_CONT, tid, 0, 0);
	return ptrace_wait_for_interruption(tid, deadline) == STOP_INTERRUPTED;
}

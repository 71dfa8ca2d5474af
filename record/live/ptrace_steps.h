// Takes one seized thread from stop to stop. Deadlines are on the monotonic clock.
#pragma once

#include <signal.h>
#include <sys/ptrace.h>
#include <time.h>

#include "plan/thread_state.h"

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

// waitid() has no timeout, so this timer has to end the calling thread's waits every so often.
bool ptrace_start_waking(timer_t *timer);

// These two give an enum stop. The second delivers the signals that come first.
int ptrace_wait(uint32_t tid, uint64_t deadline);
int ptrace_wait_for_interruption(uint32_t tid, uint64_t deadline);

bool ptrace_get_state(uint32_t tid, struct thread_state *state);
bool ptrace_set_state(uint32_t tid, struct thread_state *state);

// From any other stop to one like that after PTRACE_INTERRUPT.
bool ptrace_interrupt(uint32_t tid, uint64_t deadline);
// Takes a blocked thread to the start of its system call. True if a signal came; otherwise `skips` keeps the
// kernel from making the call, and a seccomp filter from seeing it.
bool ptrace_enter_system_call(uint32_t tid, bool skips, uint64_t deadline);
// Readies a blocked thread to be detached, where KERNEL_HIDES_RESTARTS.
void ptrace_resume_system_call(uint32_t tid, uint64_t deadline);

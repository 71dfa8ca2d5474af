// The registers of a thread that ptrace has stopped, and how to make it call a function.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "plan/thread_registers.h"

struct system_call {
	uint64_t number;
	uint64_t arguments[6];
	int64_t result; // 0 if the call will be made again
};

// Notes the system call that the thread is in, before a stop can end it.
void thread_observe(uint32_t tid);
// Whether it was waiting in a system call, which it will make again.
bool thread_is_blocked(const struct thread_state *state);
// The instruction that it will run next.
uint64_t thread_next_address(const struct thread_state *state);
void thread_move(struct thread_state *state, uint64_t next_address);
// A few system calls fail with EINTR for a mere stop. This has them made again instead.
// Comes first after a stop; `memory` is /proc/PID/mem.
void thread_hide_interruption(struct thread_state *state, uint32_t tid, int memory);
// Whether the stop came in a system call. If not, `arguments[0]` is still a function's first argument.
bool thread_system_call(const struct thread_state *state, uint32_t tid, int memory, struct system_call *ret);
void thread_set_result(struct thread_state *state, int64_t result);
// What the offsets of thread-local variables count from.
uint64_t thread_pointer(const struct thread_state *state, uint32_t tid);
// Whether the kernel has yet to put into the registers that the call goes on with less time left.
bool thread_may_lose_timeout(const struct thread_state *state);
// Whether the call that it is blocked in, once made again, would fail with EINTR for our leaving.
bool thread_call_fails_at_detach(const struct thread_state *state);
// At the stop before a system call, after the registers are set to a self-contained state.
void thread_skip_system_call(uint32_t tid);
// A state from which it goes on in the same way without the kernel's help.
struct thread_state thread_self_contained(const struct thread_state *state);

// Where a function's return address is, given its caller's stack pointer.
static inline uint64_t return_slot_below(uint64_t stack_pointer)
{
	return stack_pointer - sizeof(uint64_t);
}

struct call_request {
	uint64_t function;
	uint64_t arguments[2];
	uint64_t stack_top;
	uint64_t signal_return; // the address of SIGNAL_RETURN_CODE
	uint64_t signal_mask;
	const GByteArray *vectors;
};

// The function returns into a signal frame, so the thread comes back to where it was even if we die.
struct call_frame {
	struct thread_state state;
	uint64_t address;
	uint64_t result_address; // of the register that holds a system call's result
	GByteArray *bytes;
};

struct call_frame call_frame_build(const struct thread_state *interrupted,
				   const struct call_request *request);
// At a system-call stop.
bool call_frame_is_returning(const struct call_frame *frame, const struct thread_state *state);

// Has a stopped thread of another process call a function.
#pragma once

#include "abi/takeover.h"
#include "record/live/tracee.h"

// The top of `size` free bytes on the thread's stack. 0 if there are none, or if it may be on a coroutine's.
uint64_t remote_stack_room(const struct tracee *tracee, struct stopped_thread *thread, size_t size);
// Whether the thread's seccomp filters let this call through.
bool remote_may_call(uint32_t tid, const struct system_call *call);

// Completes the request, and puts its frame into the process. The thread is not changed.
struct error *remote_call_write_frame(const struct tracee *tracee, const struct stopped_thread *thread,
				      const struct call_request *request, struct call_frame *ret);

struct remote_call {
	uint64_t function;
	uint64_t stack_top; // the thread's own stack may be a coroutine's, with no room to spare
	void *data;         // for the first argument: copied there and back
	size_t size;
	uint64_t second_argument;
	struct done_signal *done_signal; // within `data`, to be filled in; NULL if the function sends none
};

// Has the thread make the call with signals blocked, and leaves it stopped as it was.
struct error *remote_call(struct tracee *tracee, struct stopped_thread *thread,
			  const struct remote_call *call);

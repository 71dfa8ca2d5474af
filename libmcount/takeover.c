// What the recorder has a stopped thread do. Signals are blocked, the thread is outside libmcount, and the
// other threads may be stopped anywhere, so nothing here waits for them.
#include <poll.h>

#include "abi/remainder.h"
#include "libmcount/control.h"
#include "libmcount/fiber.h"
#include "libmcount/hooks.h"
#include "libmcount/memory.h"
#include "libmcount/modules.h"
#include "libmcount/python/python.h"
#include "libmcount/ring.h"
#include "libmcount/stack.h"
#include "libmcount/start.h"
#include "libmcount/tracepoints.h"

EXPORTED void uftrace_takeover(struct takeover *takeover);
EXPORTED void uftrace_transfer_remainder(const struct remainder *remainder);

__attribute__((section(TAKEOVER_STACK), used)) static char stack[32 << 10];

static void adopt_open_calls(void)
{
	const struct session *session = recorder.session;
	struct cursor cursor;
	local.failures = 0;
	if (!recorder_is_active() || !cursor_acquire(&cursor))
		return;
	if (session->open_calls_are_all)
		fiber_start_empty(local.thread->fiber);
	const struct frame *top = ring_top();
	uintptr_t known_from = top > local.thread->fiber->frames ? top->slot : UINTPTR_MAX;
	for (uint32_t i = session->open_call_count; i-- > 0;) {
		const struct open_call *call = &session->open_calls[i];
		uint32_t function = call->slot < known_from ? function_running_at(call->address) : 0;
		if (function && slot_holds(call->slot, call->return_address))
			hook_adopt(function, call->slot, call->keeps_return_address);
	}
	if (!local.thread->is_paused)
		fiber_announce_frames(session->open_calls_are_all);
	else
		local.thread->switched_while_paused = true;
}

static void leave_recording(void)
{
	LOCK_IN_SCOPE();
	control_stop();
	python_leave();
	tracepoints_leave();
	threads_stop();
	fibers_forget_suspended();
	modules_release();
	recorder_disconnect();
}

static enum takeover_result take_step(const struct takeover *takeover)
{
	enum takeover_step step = takeover->step;
	if (step == TAKEOVER_ADOPT) {
		adopt_open_calls();
		return TAKEOVER_DONE;
	}
	if (!lock_is_free() || !modules_are_settled())
		return TAKEOVER_BUSY;
	if (step == TAKEOVER_CONNECT &&
	    (recorder.session ||
	     !join_recording((int)takeover->segment_id, takeover->main_stack_top, takeover->vdso)))
		return TAKEOVER_FAILED;
	if (recorder.session && step == TAKEOVER_RELEASE)
		leave_recording();
	else if (recorder.session && step != TAKEOVER_DESCRIBE)
		modules_update(UPDATE_PREPARE_ALL);
	return TAKEOVER_DONE;
}

void uftrace_takeover(struct takeover *takeover)
{
	if (takeover->magic != SESSION_MAGIC)
		return;
	takeover->code_table = (uintptr_t)&code_table;
	takeover->result = take_step(takeover);
	const struct done_signal *done = &takeover->done_signal;
	if (done->number)
		system_call(SYS_tgkill, done->pid, done->tid, done->number);
}

// Unlike the above, this may outlast the recording. A transfer that has made progress ends for any signal
// handler, but a fresh one may be restarted. So the wait for progress is a ppoll(), which never is.
// The recorder knows the two waiting calls by their place in this function.
void uftrace_transfer_remainder(const struct remainder *remainder)
{
	const uint64_t *arguments = remainder->arguments;
	struct pollfd file = { .fd = (int)arguments[0], .events = remainder->awaited_events };
	struct timespec timeout = remainder->timeout;
	long count = inline_system_call(SYS_ppoll, (long)&file, 1,
					timeout.tv_sec || timeout.tv_nsec ? (long)&timeout : 0,
					(long)&remainder->signal_mask, sizeof(uint64_t), (long)remainder);
	if (count <= 0 || (file.revents & remainder->final_events))
		return;
	signals_restore(&remainder->signal_mask);
	count = inline_system_call((long)remainder->number, (long)arguments[0], (long)arguments[1],
				   (long)arguments[2], (long)arguments[3], (long)arguments[4],
				   (long)remainder);
	if (count > 0)
		*(int64_t *)remainder->result += count;
}

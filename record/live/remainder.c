#include "record/live/remainder.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "abi/remainder.h"
#include "record/live/ptrace_steps.h"
#include "record/live/remote_call.h"
#include "record/process.h"
#include "record/program.h"

// For a signal frame, and for the list of what is left.
#define STACK_NEEDED (32 << 10)

// At the top of what we put on the thread's stack.
struct remainder_frame {
	struct remainder remainder;
	struct msghdr message;
	struct system_call call;   // the program's own
	struct thread_state state; // just after that
};

// Of struct iovec: all that the call was to transfer. Empty unless it is a call that waits for all of it.
static GArray *requested_parts(const struct tracee *tracee, const struct system_call *call)
{
	GArray *parts = g_array_new(false, false, sizeof(struct iovec));
	const uint64_t *arguments = call->arguments;
	const uint32_t harmless = MSG_NOSIGNAL | MSG_MORE;
	struct msghdr message = { .msg_iov = (void *)arguments[1], .msg_iovlen = arguments[2] };
	if (call->number == SYS_write || (call->number == SYS_sendto && !(arguments[3] & ~harmless)) ||
	    (call->number == SYS_recvfrom && ((uint32_t)arguments[3] & ~harmless) == MSG_WAITALL))
		return g_array_append_vals(parts, &(struct iovec){ (void *)arguments[1], arguments[2] }, 1);
	bool has_list =
		call->number == SYS_writev || (call->number == SYS_sendmsg && !(arguments[2] & ~harmless) &&
					       tracee_read(tracee, arguments[1], &message, sizeof(message)));
	if (has_list && message.msg_iovlen <= IOV_MAX &&
	    !tracee_read(tracee, (uintptr_t)message.msg_iov,
			 g_array_set_size(parts, message.msg_iovlen)->data,
			 message.msg_iovlen * sizeof(struct iovec)))
		g_array_set_size(parts, 0);
	return parts;
}

static GArray *remaining_parts(const struct tracee *tracee, const struct system_call *call)
{
	GArray *parts = requested_parts(tracee, call);
	struct iovec *part = (struct iovec *)parts->data;
	uint64_t done = call->result;
	guint whole = 0;
	for (; whole < parts->len && done >= part[whole].iov_len; whole++)
		done -= part[whole].iov_len;
	if (whole < parts->len)
		part[whole] =
			(struct iovec){ (char *)part[whole].iov_base + done, part[whole].iov_len - done };
	return g_array_remove_range(parts, 0, whole);
}

// Only a blocking pipe, terminal or stream socket has no reasons of its own for a short count. For those,
// this fills in how to wait.
static bool describe_file(uint32_t pid, const struct system_call *call, struct remainder *remainder)
{
	scoped_fd process = pidfd_open(pid, 0);
	scoped_fd file = pidfd_getfd(process, (int)call->arguments[0], 0);
	struct stat status;
	if (file < 0 || fstat(file, &status) || (fcntl(file, F_GETFL) & O_NONBLOCK))
		return false;
	bool receives = call->number == SYS_recvfrom;
	remainder->awaited_events = receives ? POLLIN : POLLOUT;
	if (!S_ISSOCK(status.st_mode))
		return S_ISFIFO(status.st_mode) || isatty(file);

	int type = 0;
	struct timeval timeout = { 0 };
	getsockopt(file, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof(type) });
	getsockopt(file, SOL_SOCKET, receives ? SO_RCVTIMEO : SO_SNDTIMEO, &timeout,
		   &(socklen_t){ sizeof(timeout) });
	TIMEVAL_TO_TIMESPEC(&timeout, &remainder->timeout);
	remainder->final_events = POLLERR | (receives ? 0 : POLLHUP);
	return type == SOCK_STREAM;
}

static bool is_cut_short(const struct tracee *tracee, const struct system_call *call,
			 struct remainder *remainder)
{
	g_autoptr(GArray) parts = call->result > 0 ? remaining_parts(tracee, call) : NULL;
	return parts && parts->len && describe_file(tracee->pid, call, remainder);
}

static struct elf_range remainder_function(const struct tracee *tracee)
{
	const struct image *library = images_named(tracee->images, LIBRARY_NAME);
	struct elf_range range = library ? elf_file_find_export(library->file, REMAINDER_FUNCTION, NULL)
					 : (struct elf_range){ 0 };
	range.address += range.size ? library->bias : 0;
	return range;
}

// Only at the function's start and in its two waiting calls is it plain how far the thread has come. Anywhere
// else it counts as inside libmcount, and is left alone.
static bool take_back(const struct tracee *tracee, struct stopped_thread *thread, bool is_in_call,
		      struct system_call *call)
{
	struct elf_range function = remainder_function(tracee);
	uint64_t offset = thread_next_address(&thread->state) - function.address;
	struct remainder_frame frame;
	if (offset >= function.size || (offset && (!is_in_call || call->result < 0)) ||
	    !tracee_read(tracee, call->arguments[offset ? REMAINDER_ARGUMENT : 0], &frame, sizeof(frame)))
		return false;
	ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(uint64_t), &frame.remainder.signal_mask);
	frame.call.result += offset && call->number != SYS_ppoll ? call->result : 0;
	*call = frame.call;
	thread->state = frame.state;
	thread_set_result(&thread->state, call->result);
	return true;
}

void remainder_note_stop(const struct tracee *tracee, struct stopped_thread *thread)
{
	struct system_call call;
	bool is_in_call = thread_system_call(&thread->state, thread->tid, tracee->memory, &call);
	if ((take_back(tracee, thread, is_in_call, &call) || is_in_call) &&
	    is_cut_short(tracee, &call, &(struct remainder){ 0 }))
		thread->cut_transfer = call;
}

// The frame and the list of parts are to lie at these addresses.
static void describe_call(struct remainder_frame *frame, uint64_t address, const GArray *parts,
			  uint64_t parts_address)
{
	const struct iovec *first = (const struct iovec *)parts->data;
	const uint64_t *old = frame->call.arguments;
	uint64_t *new = frame->remainder.arguments;
	frame->remainder.number = frame->call.number;
	frame->message = (struct msghdr){ .msg_iov = (void *)parts_address, .msg_iovlen = parts->len };
	new[0] = old[0];
	if (frame->call.number == SYS_writev) {
		new[1] = parts_address;
		new[2] = parts->len;
	} else if (frame->call.number == SYS_sendmsg) {
		new[1] = address + offsetof(struct remainder_frame, message);
		new[2] = old[2];
	} else {
		new[1] = (uintptr_t)first->iov_base;
		new[2] = first->iov_len;
		new[3] = old[3];
	}
}

// A signal for the program would have ended the call too.
static bool may_go_on(uint32_t tid, uint64_t *signal_mask)
{
	struct signal_sets signals = process_signals(tid);
	*signal_mask = signals.blocked;
	return !(signals.pending & signals.handled & ~signals.blocked) &&
	       remote_may_call(tid, &(struct system_call){ .number = SYS_ppoll });
}

bool remainder_begin(const struct tracee *tracee, struct stopped_thread *thread)
{
	struct remainder_frame frame = { .call = thread->cut_transfer, .state = thread->state };
	if (!is_cut_short(tracee, &frame.call, &frame.remainder) ||
	    !may_go_on(thread->tid, &frame.remainder.signal_mask))
		return false;
	uint64_t function = remainder_function(tracee).address,
		 top = remote_stack_room(tracee, thread, STACK_NEEDED);
	if (!function || !top)
		return false;

	g_autoptr(GArray) parts = remaining_parts(tracee, &frame.call);
	size_t parts_size = parts->len * sizeof(struct iovec);
	uint64_t address = (top - sizeof(frame)) & -16UL, parts_address = address - parts_size;
	const struct call_request request = { .function = function,
					      .stack_top = parts_address,
					      .arguments = { address } };
	struct call_frame call_frame;
	scoped(error) err = remote_call_write_frame(tracee, thread, &request, &call_frame);
	if (err)
		return false;
	describe_call(&frame, address, parts, parts_address);
	frame.remainder.result = call_frame.result_address;
	if (!tracee_write(tracee, parts_address, parts->data, parts_size) ||
	    !tracee_write(tracee, address, &frame, sizeof(frame)) ||
	    !ptrace_set_state(thread->tid, &call_frame.state))
		return false;
	ptrace(PTRACE_SETSIGMASK, thread->tid, sizeof(uint64_t), &(uint64_t){ ~FAULT_SIGNALS });
	return true;
}

#include "record/live/remainder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "abi/remainder.h"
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

// Anything else has reasons of its own for a short count.
static bool is_blocking_stream(uint32_t pid, int descriptor, bool *is_socket)
{
	scoped_fd process = pidfd_open(pid, 0);
	scoped_fd file = pidfd_getfd(process, descriptor, 0);
	struct stat status;
	int type;
	if (file < 0 || fstat(file, &status) || (fcntl(file, F_GETFL) & O_NONBLOCK))
		return false;
	*is_socket = !getsockopt(file, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof(type) });
	return *is_socket ? type == SOCK_STREAM : S_ISFIFO(status.st_mode) || isatty(file);
}

static bool is_cut_short(const struct tracee *tracee, const struct system_call *call, bool *is_socket)
{
	g_autoptr(GArray) parts = call->result > 0 ? remaining_parts(tracee, call) : NULL;
	return parts && parts->len && is_blocking_stream(tracee->pid, (int)call->arguments[0], is_socket);
}

static struct elf_range remainder_function(const struct tracee *tracee)
{
	const struct image *library = images_named(tracee->images, LIBRARY_NAME);
	struct elf_range range = library ? elf_file_find_export(library->file, REMAINDER_FUNCTION, NULL)
					 : (struct elf_range){ 0 };
	range.address += range.size ? library->bias : 0;
	return range;
}

// Only at the function's start and in its system call is it plain how far the thread has come. Anywhere else
// it counts as inside libmcount, and is left alone.
static bool take_back(const struct tracee *tracee, struct stopped_thread *thread, bool is_in_call,
		      struct system_call *call)
{
	struct elf_range function = remainder_function(tracee);
	uint64_t offset = thread_next_address(&thread->state) - function.address;
	struct remainder_frame frame;
	if (offset >= function.size || (offset && !is_in_call) || (is_in_call && call->result < 0) ||
	    !tracee_read(tracee, call->arguments[offset ? REMAINDER_ARGUMENT : 0], &frame, sizeof(frame)))
		return false;
	frame.call.result += offset ? call->result : 0;
	*call = frame.call;
	thread->state = frame.state;
	thread_set_result(&thread->state, call->result);
	return true;
}

void remainder_note_stop(const struct tracee *tracee, struct stopped_thread *thread)
{
	struct system_call call;
	bool is_in_call = thread_system_call(&thread->state, thread->tid, tracee->memory, &call), is_socket;
	if ((take_back(tracee, thread, is_in_call, &call) || is_in_call) &&
	    is_cut_short(tracee, &call, &is_socket))
		thread->cut_transfer = call;
}

// `parts` and the frame's message are to lie at these addresses.
static struct remainder describe(const struct system_call *call, const GArray *parts, uint64_t parts_address,
				 uint64_t message_address)
{
	const struct iovec *first = (const struct iovec *)parts->data;
	const uint64_t *arguments = call->arguments;
	struct remainder remainder = { .number = call->number,
				       .arguments = { arguments[0], (uintptr_t)first->iov_base,
						      first->iov_len, arguments[3] },
				       .done = call->result };
	if (call->number == SYS_writev) {
		remainder.arguments[1] = parts_address;
		remainder.arguments[2] = parts->len;
	} else if (call->number == SYS_sendmsg) {
		remainder.arguments[1] = message_address;
		remainder.arguments[2] = arguments[2];
	}
	return remainder;
}

static bool has_signal_to_handle(uint32_t tid)
{
	struct signal_sets signals = process_signals(tid);
	return signals.pending & signals.handled & ~signals.blocked;
}

bool remainder_begin(const struct tracee *tracee, struct stopped_thread *thread)
{
	const struct system_call *call = &thread->cut_transfer;
	bool is_socket;
	// A signal for the program would have ended the call too.
	if (!is_cut_short(tracee, call, &is_socket) || has_signal_to_handle(thread->tid))
		return false;
	uint64_t function = remainder_function(tracee).address,
		 top = remote_stack_room(tracee, thread, STACK_NEEDED);
	if (!function || !top)
		return false;

	g_autoptr(GArray) parts = remaining_parts(tracee, call);
	size_t parts_size = parts->len * sizeof(struct iovec);
	uint64_t address = (top - sizeof(struct remainder_frame)) & -16UL,
		 parts_address = address - parts_size;
	struct call_frame call_frame;
	scoped(error) err = remote_call_write_frame(tracee, thread,
						    &(struct call_request){ .function = function,
									    .stack_top = parts_address,
									    .arguments = { address } },
						    &call_frame);
	if (err)
		return false;
	struct remainder_frame frame = {
		.remainder = describe(call, parts, parts_address,
				      address + offsetof(struct remainder_frame, message)),
		.message = { .msg_iov = (void *)parts_address, .msg_iovlen = parts->len },
		.call = *call,
		.state = thread->state
	};
	frame.remainder.result = call_frame.result_address;
	frame.remainder.passes_errors_on = is_socket && call->number != SYS_recvfrom;
	if (!tracee_write(tracee, parts_address, parts->data, parts_size) ||
	    !tracee_write(tracee, address, &frame, sizeof(frame)))
		return false;
	thread->state = call_frame.state;
	return true;
}

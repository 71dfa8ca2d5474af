#include "libmcount/sandbox.h"

#include <link.h>

#include "abi/sandbox.h"
#include "libmcount/thread.h"
#include "libmcount/wrappers.h"

extern INTERNAL const ElfW(Ehdr) __ehdr_start;

static enum sandbox_room room = ROOM_FOR_STARTING;

static enum sandbox_room room_after(long number, int first, long second, long third)
{
	bool is_prctl = number == SYS_prctl && first == PR_SET_SECCOMP;
	if ((is_prctl && second == SECCOMP_MODE_FILTER) ||
	    (number == SYS_seccomp && first == SECCOMP_SET_MODE_FILTER)) {
		const struct sock_fprog *program = (const struct sock_fprog *)third;
		return sandbox_room(program->filter, program->len, __ehdr_start.e_machine);
	}
	bool is_strict = is_prctl || (number == SYS_seccomp && first == SECCOMP_SET_MODE_STRICT);
	return is_strict || (number == SYS_prctl && first == PR_SET_TSC && second == PR_TSC_SIGSEGV)
		       ? ROOM_FOR_NOTHING
		       : ROOM_FOR_STARTING;
}

void sandbox_notice(long number, long first, long second, long third)
{
	enum sandbox_room left = room_after(number, (int)first, (int)second, third);
	room = left < room ? left : room;
	if (left != ROOM_FOR_NOTHING)
		return;
	recorder_count_loss(LOSS_SANDBOX);
	recorder.is_stopped = true;
	threads_call_attention();
}

bool sandbox_allows_starting(void)
{
	return room == ROOM_FOR_STARTING;
}

bool sandbox_forbids_tracing(void)
{
	return room == ROOM_FOR_NOTHING;
}

long wrap_prctl(long a, long b, long c, long d, long e, original_function original)
{
	int result = (int)original(a, b, c, d, e);
	if (result >= 0)
		sandbox_notice(SYS_prctl, a, b, c);
	return result;
}

#include "record/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>

#include "utils/scoped.h"

bool process_has_ended(uint32_t pid, bool counts_zombies)
{
	if (!pid || pid > INT32_MAX)
		return false;
	if (kill(pid, 0) && errno == ESRCH)
		return true;
	scoped_fd process = counts_zombies ? syscall(SYS_pidfd_open, pid, 0) : -1;
	return process >= 0 && poll(&(struct pollfd){ .fd = process, .events = POLLIN }, 1, 0) > 0;
}

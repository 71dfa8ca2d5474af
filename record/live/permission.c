#include "record/live/permission.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "record/process.h"

#define YAMA_FILE "/proc/sys/kernel/yama/ptrace_scope"
#define LOCK_POLL_US 1000
#define LOCK_POLLS 10000

int process_memory_open(uint32_t pid)
{
	g_autofree char *path = process_path(pid, "mem");
	int memory = open(path, O_RDWR | O_CLOEXEC);
	for (unsigned i = 0;
	     memory >= 0 && i < LOCK_POLLS && flock(memory, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK; i++)
		g_usleep(LOCK_POLL_US);
	return memory;
}

struct error *permission_explain(uint32_t pid, int cause)
{
	pid = process_live_thread(pid);
	if (cause == ENOENT || cause == ESRCH || process_is_zombie(pid))
		return error_create("there is no such process; see ps");
	uint64_t tracer = process_status_number(pid, "TracerPid");
	if (tracer)
		return error_create("it is already traced by process %" G_GUINT64_FORMAT
				    ", such as a debugger; detach that first",
				    tracer);
	uint64_t owner = process_status_number(pid, "Uid");
	if (owner != getuid() && geteuid())
		return error_create("it belongs to another user (uid %" G_GUINT64_FORMAT
				    "); run uftrace as that user or as root",
				    owner);
	g_autofree char *scope = NULL;
	if (g_file_get_contents(YAMA_FILE, &scope, NULL, NULL) && scope[0] != '0')
		return error_create("kernel.yama.ptrace_scope is %c, which forbids this; %s", scope[0],
				    scope[0] == '3' ? "only a reboot changes it"
						    : "run uftrace as root, or set it to 0 with sysctl");
	return error_create("ptrace is refused (%s): the process has changed its user or is not dumpable, or "
			    "a sandbox forbids it; "
			    "run uftrace as root with CAP_SYS_PTRACE",
			    g_strerror(cause));
}

static bool shares_namespace(uint32_t pid, const char *kind)
{
	g_autofree char *theirs = g_strdup_printf("/proc/%u/ns/%s", pid, kind);
	g_autofree char *ours = g_strdup_printf("/proc/self/ns/%s", kind);
	struct stat their_status, our_status;
	return stat(theirs, &their_status) || stat(ours, &our_status) ||
	       their_status.st_ino == our_status.st_ino;
}

struct error *permission_check(uint32_t pid)
{
	scoped_fd memory = process_memory_open(pid);
	int cause = memory < 0 ? errno : EPERM;
	uint32_t tid = process_live_thread(pid);
	if (memory < 0 || process_is_zombie(tid) || process_status_number(tid, "TracerPid"))
		return permission_explain(pid, cause);
	uint64_t leader = process_status_number(pid, "Tgid");
	if (leader != pid)
		return error_create("that is a thread; name its process, %" G_GUINT64_FORMAT, leader);
	if (pid == (uint32_t)getpid())
		return error_create("that is uftrace itself");

	if (!shares_namespace(tid, "ipc") || !shares_namespace(tid, "pid"))
		return error_create("it runs in a container; run uftrace there too, as with: nsenter -t %u "
				    "-a uftrace ...",
				    pid);
	return NULL;
}

#include "record/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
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

static char *read_status(uint32_t pid)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/status", pid);
	g_autofree char *text = NULL;
	return g_file_get_contents(path, &text, NULL, NULL) ? g_steal_pointer(&text) : NULL;
}

static const char *value_in(const char *status, const char *key)
{
	g_autofree char *label = g_strdup_printf("\n%s:\t", key);
	const char *line = status ? strstr(status, label) : NULL;
	return line ? line + strlen(label) : NULL;
}

static char *status_line(uint32_t pid, const char *key)
{
	g_autofree char *status = read_status(pid);
	return g_strdup(value_in(status, key));
}

bool process_is_zombie(uint32_t pid)
{
	g_autofree char *state = status_line(pid, "State");
	return !state || state[0] == 'Z' || state[0] == 'X';
}

bool process_is_stopped(uint32_t pid)
{
	g_autofree char *state = status_line(pid, "State");
	return state && state[0] == 'T';
}

static uint64_t signal_set(const char *status, const char *key)
{
	const char *value = value_in(status, key);
	return value ? g_ascii_strtoull(value, NULL, 16) : 0;
}

struct signal_sets process_signals(uint32_t pid)
{
	g_autofree char *status = read_status(pid);
	return (struct signal_sets){ .pending = signal_set(status, "SigPnd") | signal_set(status, "ShdPnd"),
				     .blocked = signal_set(status, "SigBlk"),
				     .handled = signal_set(status, "SigCgt") };
}

uint64_t process_status_number(uint32_t pid, const char *key)
{
	g_autofree char *line = status_line(pid, key);
	return line ? g_ascii_strtoull(line, NULL, 10) : 0;
}

uint32_t process_effective_user(uint32_t pid)
{
	g_autofree char *line = status_line(pid, "Uid");
	return line ? g_ascii_strtoull(strchrnul(line, '\t'), NULL, 10) : geteuid();
}

GArray *process_threads(uint32_t pid)
{
	GArray *tids = g_array_new(false, false, sizeof(uint32_t));
	g_autofree char *path = g_strdup_printf("/proc/%u/task", pid);
	g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
	for (const char *name; directory && (name = g_dir_read_name(directory));) {
		uint32_t tid = g_ascii_strtoull(name, NULL, 10);
		g_array_append_val(tids, tid);
	}
	return tids;
}

GArray *process_children(uint32_t pid)
{
	GArray *children = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GArray) tids = process_threads(pid);
	for (guint i = 0; i < tids->len; i++) {
		g_autofree char *path =
			g_strdup_printf("/proc/%u/task/%u/children", pid, g_array_index(tids, uint32_t, i));
		g_autofree char *text = NULL;
		if (!g_file_get_contents(path, &text, NULL, NULL))
			continue;
		char *next = text;
		for (uint32_t child; (child = g_ascii_strtoull(next, &next, 10));)
			g_array_append_val(children, child);
	}
	return children;
}

uint32_t process_live_thread(uint32_t pid)
{
	g_autoptr(GArray) tids = process_is_zombie(pid) ? process_threads(pid) : NULL;
	for (guint i = 0; tids && i < tids->len; i++)
		if (!process_is_zombie(g_array_index(tids, uint32_t, i)))
			return g_array_index(tids, uint32_t, i);
	return pid;
}

char *process_path(uint32_t pid, const char *name)
{
	return g_strdup_printf("/proc/%u/%s", process_live_thread(pid), name);
}

// Where a process's paths start, as seen from here. One that we may not look into is taken to share ours.
static char *directory_of(uint32_t pid, const char *link, const char *otherwise)
{
	g_autofree char *path = g_strdup_printf("/proc/%u/%s", pid, link);
	return pid && !access(path, F_OK) ? g_steal_pointer(&path) : g_strdup(otherwise);
}

char *process_root(uint32_t pid)
{
	return directory_of(pid, "root", "/");
}

char *process_start_of_path(uint32_t pid, const char **path)
{
	static const char *const own_folders[] = { "/proc/self/", "/proc/thread-self/", "/dev/fd/" };
	for (size_t i = 0; pid && i < G_N_ELEMENTS(own_folders); i++) {
		if (g_str_has_prefix(*path, own_folders[i])) {
			*path += strlen(g_str_has_prefix(*path, "/dev/") ? "/dev/" : own_folders[i]);
			return g_strdup_printf("/proc/%u", pid);
		}
	}
	return **path == '/' ? process_root(pid) : directory_of(pid, "cwd", ".");
}

int process_open(uint32_t pid, const char *path)
{
	g_autofree char *start = process_start_of_path(pid, &path);
	g_autofree char *full = g_build_filename(start, path, NULL);
	return open(full, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

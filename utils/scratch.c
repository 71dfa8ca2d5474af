#include "utils/scratch.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>

#include "utils/scoped.h"

static const char *_Atomic paths[4];
static pid_t owner; // a forked child has the handler too

// With system calls alone, as a signal handler must.
static void remove_path(const char *path)
{
	scoped_fd directory = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[4096];
	for (ssize_t size; (size = getdents64(directory, entries, sizeof(entries))) > 0;) {
		for (char *at = entries; at < entries + size; at += ((struct dirent64 *)at)->d_reclen)
			unlinkat(directory, at + offsetof(struct dirent64, d_name), 0);
	}
	unlinkat(AT_FDCWD, path, directory < 0 ? 0 : AT_REMOVEDIR);
}

static void remove_all_and_end(int number)
{
	for (size_t i = 0; i < G_N_ELEMENTS(paths) && getpid() == owner; i++) {
		const char *path = paths[i];
		if (path)
			remove_path(path);
	}
	raise(number);
}

static void replace_first(const char *old, const char *new)
{
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
		if (paths[i] == old) {
			paths[i] = new;
			return;
		}
	}
}

void scratch_mark(const char *path)
{
	static const int ending_signals[] = { SIGINT, SIGTERM, SIGHUP };
	const struct sigaction once = { .sa_handler = remove_all_and_end, .sa_flags = SA_RESETHAND };
	owner = getpid();
	replace_first(NULL, path);
	for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
		struct sigaction present;
		if (!sigaction(ending_signals[i], NULL, &present) && present.sa_handler == SIG_DFL)
			sigaction(ending_signals[i], &once, NULL);
	}
}

void scratch_unmark(const char *path)
{
	replace_first(path, NULL);
}

void scratch_remove(const char *path)
{
	if (path)
		remove_path(path);
	scratch_unmark(path);
}

#include "utils/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "utils/pager.h"
#include "utils/progress.h"
#include "utils/scratch.h"

struct sink {
	int fd;
	bool is_terminal;
	bool wants_pager; // it starts at the first write, so that progress and notes come before it
	struct pager *pager;
	char *path;
	char *partial_path; // renamed to `path` when complete
};

static void ignore_signal(int number)
{
	(void)number;
}

static struct error *open_file(struct sink *sink, const char *path)
{
	struct stat status;
	bool exists = lstat(path, &status) == 0;
	sink->path = g_strdup(path);
	if (exists && (!S_ISREG(status.st_mode) || access(path, W_OK))) {
		// In place: a rename would replace a device or a link, and get around a read-only mode.
		sink->fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	} else {
		g_autofree char *partial_path = g_strconcat(path, ".XXXXXX", NULL);
		sink->fd = g_mkstemp_full(partial_path, O_WRONLY | O_CLOEXEC,
					  exists ? status.st_mode & 0777 : 0666);
		if (sink->fd >= 0) {
			sink->partial_path = g_steal_pointer(&partial_path);
			scratch_mark(sink->partial_path);
		}
	}
	return sink->fd < 0 ? error_from_errno("cannot write %s", path) : NULL;
}

struct error *sink_open(const char *path, bool pager, struct sink **ret)
{
	// Unlike SIG_IGN, a handler is not handed on to the programs that we start.
	sigaction(SIGPIPE, &(struct sigaction){ .sa_handler = ignore_signal, .sa_flags = SA_RESTART }, NULL);

	struct sink *sink = g_new0(struct sink, 1);
	sink->fd = STDOUT_FILENO;
	struct error *err = path ? open_file(sink, path) : NULL;
	if (err) {
		sink_destroy(sink);
		return err;
	}
	sink->is_terminal = isatty(sink->fd);
	sink->wants_pager = pager && !path && sink->is_terminal;
	*ret = sink;
	return NULL;
}

bool sink_is_terminal(const struct sink *sink)
{
	return sink->is_terminal;
}

int sink_write(struct sink *sink, const char *bytes, size_t size)
{
	if (sink->is_terminal)
		progress_disable();
	if (sink->wants_pager) {
		sink->wants_pager = false;
		sink->pager = pager_start();
	}
	int fd = sink->pager ? pager_fd(sink->pager) : sink->fd;
	while (size) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes, size));
		if (written < 0 && errno == EAGAIN) {
			g_poll(&(GPollFD){ .fd = fd, .events = G_IO_OUT }, 1, -1);
			continue;
		}
		if (written < 0)
			return errno;
		bytes += written;
		size -= written;
	}
	return 0;
}

static int finish_file(struct sink *sink)
{
	if (close(g_steal_fd(&sink->fd)) || (sink->partial_path && rename(sink->partial_path, sink->path)))
		return errno;
	scratch_unmark(sink->partial_path);
	g_clear_pointer(&sink->partial_path, g_free);
	return 0;
}

struct error *sink_finish(struct sink *sink, int write_error)
{
	struct error *err = pager_finish(g_steal_pointer(&sink->pager));
	if (err)
		return err;
	if (!write_error && sink->path)
		write_error = finish_file(sink);
	if (!write_error || write_error == EPIPE)
		return NULL;
	errno = write_error;
	return error_from_errno("cannot write %s", sink->path ? sink->path : "the output");
}

void sink_destroy(struct sink *sink)
{
	error_destroy(pager_finish(sink->pager));
	if (sink->path && sink->fd >= 0)
		close(sink->fd);
	scratch_remove(sink->partial_path);
	g_free(sink->partial_path);
	g_free(sink->path);
	g_free(sink);
}

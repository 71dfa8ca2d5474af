#include "record/execs.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "record/clock.h"
#include "record/process.h"
#include "record/program.h"
#include "utils/log.h"

#define EXEC_TIMEOUT_NS 10000000000ULL

struct pending_exec {
	uint64_t deadline;
	uint32_t pid;
	bool is_traceable;
};

struct execs {
	struct segment *segment;
	GArray *pending;
	uint64_t connected;
	bool has_noted_limit;
};

struct execs *execs_create(struct segment *segment)
{
	struct execs *execs = g_new(struct execs, 1);
	*execs = (struct execs){ .segment = segment,
				 .pending = g_array_new(false, false, sizeof(struct pending_exec)) };
	return execs;
}

void execs_destroy(struct execs *execs)
{
	if (!execs)
		return;
	g_array_unref(execs->pending);
	g_free(execs);
}

static void add_pending(struct execs *execs, uint32_t pid, bool is_traceable)
{
	struct pending_exec exec = { clock_monotonic_ns() + EXEC_TIMEOUT_NS, pid, is_traceable };
	g_array_append_val(execs->pending, exec);
}

void execs_expect(struct execs *execs, uint32_t pid)
{
	add_pending(execs, pid, true);
}

// libmcount maps the whole segment for a moment. Where it cannot, it would only use up the program's room.
static bool has_address_space(struct execs *execs, const struct request *request)
{
	struct rlimit limit;
	if (prlimit((pid_t)request->pid, RLIMIT_AS, NULL, &limit) ||
	    limit.rlim_cur > execs->segment->settings.size)
		return true;
	if (!execs->has_noted_limit)
		log_note("%s is not traced, because its ulimit -v is lower than uftrace's; set that limit "
			 "before "
			 "you start uftrace",
			 request->text);
	execs->has_noted_limit = true;
	return false;
}

bool execs_prepare(struct execs *execs, struct request *request, const char *preload)
{
	const char *path = request->text;
	g_autofree char *descriptor =
		g_strdup_printf("/proc/self/fd/%d%s%s", (int)request->argument, *path ? "/" : "", path);
	if (*path != '/' && (int)request->argument != AT_FDCWD)
		path = descriptor;
	g_autofree char *root = process_root(request->pid);
	g_autofree char *start = process_start_of_path(request->pid, &path);

	scoped(elf_file) program = NULL;
	scoped(error) err = program_open(root, start, path, &program);
	if (err)
		log_debug("wrap", "%s is not traced: %s", request->text, error_message(err));
	bool is_traceable = !err && has_address_space(execs, request);
	add_pending(execs, request->pid, is_traceable);
	if (!is_traceable)
		return false;
	g_autofree char *entry =
		program_preload_entry(program, execs->segment->settings.library_path, preload);
	return g_strlcpy(request->text, entry, sizeof(request->text)) < sizeof(request->text);
}

void execs_settle(struct execs *execs, uint32_t pid, bool has_connected)
{
	execs->connected += has_connected;
	for (guint i = execs->pending->len; i-- > 0;) {
		if (g_array_index(execs->pending, struct pending_exec, i).pid == pid) {
			g_array_remove_index(execs->pending, i);
			return;
		}
	}
}

bool execs_are_pending(struct execs *execs)
{
	for (guint i = execs->pending->len; i-- > 0;) {
		const struct pending_exec *exec = &g_array_index(execs->pending, struct pending_exec, i);
		if (exec->is_traceable && clock_monotonic_ns() < exec->deadline &&
		    !process_has_ended(exec->pid, true))
			continue;
		segment_count_loss(execs->segment, LOSS_PROGRAM);
		g_array_remove_index(execs->pending, i);
	}
	return execs->pending->len;
}

void execs_finish(struct execs *execs, uint64_t seen)
{
	execs_are_pending(execs);
	uint64_t *untraced = &execs->segment->session->losses[LOSS_PROGRAM];
	uint64_t traced = MAX(execs->connected, 1) - 1;
	*untraced = MAX(*untraced, seen - MIN(seen, traced));
}

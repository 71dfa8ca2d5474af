#include "record/execs.h"

#include <fcntl.h>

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
	add_pending(execs, request->pid, !err);
	if (err) {
		log_debug("wrap", "%s is not traced: %s", request->text, error_message(err));
		return false;
	}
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

void execs_account_for(struct execs *execs, uint64_t count)
{
	uint64_t *untraced = &execs->segment->session->losses[LOSS_PROGRAM];
	uint64_t traced = MAX(execs->connected, 1) - 1;
	*untraced = MAX(*untraced, count - MIN(count, traced));
}

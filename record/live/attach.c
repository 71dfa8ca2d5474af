#include "record/live/attach.h"

#include <fcntl.h>

#include "record/live/command.h"
#include "record/live/images.h"
#include "record/live/permission.h"
#include "record/live/worker.h"
#include "record/process.h"
#include "record/program.h"
#include "utils/log.h"

static struct error *check_process(uint32_t pid, struct elf_file **program)
{
	struct error *err = permission_check(pid);
	uint32_t other = err ? 0 : live_recorder_of(pid);
	if (other)
		return error_create("it is already traced by uftrace (process %u); change that recording "
				    "with: uftrace -p %u ...",
				    other, pid);
	g_autofree char *path = process_path(pid, "exe");
	return err ? err : program_open("/", ".", path, program);
}

struct error *attach_check(struct recorder *recorder)
{
	uint32_t pid = recorder->job->pid;
	recorder->path = process_path(pid, "exe");
	return error_wrap(check_process(pid, &recorder->program), "cannot attach to process %u", pid);
}

// So that the process need not stand still for it. The loader's order is not known yet, but matters little.
static struct error *plan_ahead(struct recorder *recorder, uint32_t pid)
{
	scoped(images) images = NULL;
	struct error *err = images_refresh(pid, &images);
	if (err)
		return err;
	g_autoptr(GArray) scope = g_array_new(false, false, sizeof(uint32_t));
	for (guint i = images->list->len; i-- > 0;) {
		const struct image *image = &g_array_index(images->list, struct image, i);
		scoped_fd file = image == images_named(images, LIBRARY_NAME)
					 ? -1
					 : open(image->open_path, O_RDONLY | O_CLOEXEC);
		const struct module *module =
			file < 0 ? NULL : planner_open_module(recorder->planner, file, image->is_program);
		if (module)
			g_array_insert_val(scope, image->is_program ? 0 : scope->len, module->id);
	}
	for (guint i = 0; i < scope->len; i++)
		planner_plan(recorder->planner, g_array_index(scope, uint32_t, i), scope);
	return NULL;
}

static bool is_traced_process(const struct recorder *recorder, uint32_t pid)
{
	g_autoptr(GArray) mappings = pid && pid != (uint32_t)getpid() ? mappings_read(pid) : NULL;
	bool has_segment = false, has_library = false;
	for (guint i = 0; mappings && i < mappings->len; i++) {
		const struct mapping *mapping = &g_array_index(mappings, struct mapping, i);
		has_segment |=
			mapping_is_segment(mapping) && mapping->inode == recorder->segment->settings.id;
		has_library |= strstr(mapping->path, "/" LIBRARY_NAME) != NULL;
	}
	return has_segment && has_library;
}

static void add_children(GArray *pids, uint32_t pid)
{
	g_autoptr(GArray) children = process_children(pid);
	g_array_append_vals(pids, children->data, children->len);
}

static struct error *attach_process(struct recorder *recorder, uint32_t pid)
{
	uint32_t user = process_effective_user(pid);
	struct error *err = user == geteuid() ? NULL : segment_give_to(recorder->segment, user);
	if (!err)
		err = plan_ahead(recorder, pid);
	return err ? err : worker_repatch(recorder, pid, REPATCH_ATTACH);
}

// A child that was made since its parent was attached to is traced already. False for one that has ended.
static bool needs_attaching(const struct recorder *recorder, uint32_t pid)
{
	return pid != (uint32_t)getpid() && !process_has_ended(pid, true) &&
	       !is_traced_process(recorder, pid);
}

// One that is out of reach does not stop the others from being recorded.
static bool attach_child(struct recorder *recorder, uint32_t pid)
{
	scoped(elf_file) program = NULL;
	scoped(error) err = check_process(pid, &program);
	if (!err)
		err = attach_process(recorder, pid);
	if (err && !process_has_ended(pid, true))
		log_note("cannot attach to its child %u: %s", pid, error_message(err));
	return !err;
}

// Gives the number of descendants that were attached to.
static unsigned see_to_descendants(struct recorder *recorder)
{
	g_autoptr(GArray) pids = process_children(recorder->job->pid);
	unsigned attached = 0, left_out = 0;
	for (guint i = 0; i < pids->len; i++) {
		uint32_t pid = g_array_index(pids, uint32_t, i);
		if (!needs_attaching(recorder, pid))
			continue;
		if (recorder->job->options->attaches_children)
			attached += attach_child(recorder, pid);
		else
			left_out++;
		add_children(pids, pid);
	}
	if (left_out)
		log_note("it has %u running %s; --children traces %s too", left_out,
			 left_out == 1 ? "child" : "children", left_out == 1 ? "that" : "those");
	return attached;
}

struct error *attach_start(struct recorder *recorder)
{
	uint32_t pid = recorder->job->pid;
	struct error *err = attach_process(recorder, pid);
	if (err) {
		error_destroy(attach_end(recorder));
		return error_wrap(err, "cannot attach to process %u", pid);
	}
	unsigned count = see_to_descendants(recorder);
	g_autofree char *others = count ? g_strdup_printf(" and %u more", count) : g_strdup("");
	planner_report_patches(recorder->planner);
	if (!recorder->job->is_temporary)
		log_note("attached to process %u%s%s", pid, others,
			 recorder->job->options->duration ? "" : "; Ctrl-C detaches");
	return NULL;
}

struct error *attach_end(struct recorder *recorder)
{
	segment_finish(recorder->segment);
	return repatch_all_processes(recorder, REPATCH_DETACH);
}

// A child that has made no call yet is known only to its parent. One that is forked after its parent has
// been changed needs nothing, and comes to no harm.
struct error *repatch_all_processes(struct recorder *recorder, enum repatch_kind kind)
{
	g_autoptr(GArray) pids = g_array_new(false, false, sizeof(uint32_t));
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	struct error *first = NULL;
	requests_list_processes(recorder->requests, pids);
	drain_list_processes(recorder->drain, pids);
	for (guint i = 0; i < pids->len; i++) {
		uint32_t pid = g_array_index(pids, uint32_t, i);
		if (!g_hash_table_add(seen, GUINT_TO_POINTER(pid)) || !is_traced_process(recorder, pid))
			continue;
		scoped(error) err = worker_repatch(recorder, pid, kind);
		if (err && !first && !process_has_ended(pid, true) && is_traced_process(recorder, pid))
			first = error_wrap(g_steal_pointer(&err), "cannot %s process %u",
					   kind == REPATCH_DETACH ? "restore" : "change", pid);
		add_children(pids, pid);
	}
	return first;
}

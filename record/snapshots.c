#include "record/snapshots.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "record/summary.h"
#include "utils/log.h"

// After these, a trigger waits for the interval, unless its call is twice as slow as the last that was saved.
#define FREE_SNAPSHOTS 10
#define MAX_TRIGGERED_SNAPSHOTS 100
#define TRIGGER_INTERVAL_NS 1000000000

// Never one that exists, whoever made it.
static char *next_path(struct snapshots *snapshots)
{
	g_autofree char *base = g_canonicalize_filename(snapshots->directory, NULL);
	for (struct stat status;;) {
		g_autofree char *path = g_strdup_printf("%s.snapshot-%u", base, ++snapshots->last_number);
		if (lstat(path, &status))
			return g_steal_pointer(&path);
	}
}

struct error *snapshots_take(struct snapshots *snapshots, const char *reason, char **ret)
{
	struct info info = *snapshots->info;
	char finished[] = "true";
	g_autofree char *why = g_strdup(reason);
	info.values[INFO_SNAPSHOT] = why;
	info.values[INFO_FINISHED] = finished;
	g_autofree char *path = next_path(snapshots);
	scoped(writer) writer = NULL;
	drain_all(snapshots->drain);
	struct error *err = writer_create(path, 0, &info, &writer);
	if (err)
		return err;
	branches_store(planner_events(snapshots->planner)->branches, snapshots->store);
	store_copy_ring(snapshots->store, writer);
	const char *problem = writer_totals(writer).stop_reason;
	if (problem)
		return error_create("the snapshot in %s is cut short: %s", path, problem);
	*ret = g_steal_pointer(&path);
	return NULL;
}

static bool has_room(const struct snapshots *snapshots, bool is_urgent)
{
	return snapshots->triggered < MAX_TRIGGERED_SNAPSHOTS &&
	       (snapshots->triggered < FREE_SNAPSHOTS || is_urgent ||
		clock_monotonic_ns() >= snapshots->next_trigger_time);
}

void snapshots_note_slow_call(void *context, uint32_t function, uint64_t duration)
{
	struct snapshots *snapshots = context;
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&snapshots->lock);
	// One that is due holds this call as well.
	if (snapshots->slow_function && duration <= snapshots->slow_duration)
		return;
	if (!snapshots->slow_function && !has_room(snapshots, duration >= 2 * snapshots->slow_duration)) {
		snapshots->skipped++;
		return;
	}
	snapshots->slow_function = function;
	snapshots->slow_duration = duration;
	store_hold_ring(snapshots->store, true);
}

// When the program itself ends, or all is being stopped, the ring is saved in any case.
void snapshots_note_crash(void *context, uint32_t pid)
{
	struct snapshots *snapshots = context;
	if (pid == (uint32_t)snapshots->launch->pid || launch_stop_requests() ||
	    snapshots->session->is_finished)
		return;
	if (!has_room(snapshots, false)) {
		snapshots->skipped++;
		return;
	}
	snapshots->crashed_pid = pid;
	store_hold_ring(snapshots->store, true);
}

static char *describe_trigger(const struct snapshots *snapshots)
{
	if (snapshots->crashed_pid)
		return g_strdup_printf("process %u crashed or was killed", snapshots->crashed_pid);
	g_autofree char *name = planner_function_name(snapshots->planner, snapshots->slow_function);
	return g_strdup_printf("%s took %.3f ms", name, snapshots->slow_duration / 1e6);
}

void snapshots_take_due(struct snapshots *snapshots)
{
	if (!snapshots->slow_function && !snapshots->crashed_pid)
		return;
	g_autofree char *reason = describe_trigger(snapshots), *path = NULL;
	scoped(error) err = snapshots_take(snapshots, reason, &path);
	log_note("%s; %s%s", reason, err ? "" : "saved ", err ? error_message(err) : path);
	store_hold_ring(snapshots->store, false);
	snapshots->slow_function = snapshots->crashed_pid = 0;
	snapshots->triggered++;
	snapshots->next_trigger_time = clock_monotonic_ns() + TRIGGER_INTERVAL_NS;
}

void snapshots_finish(struct snapshots *snapshots, struct info *info)
{
	const struct launch *launch = snapshots->launch;
	uint64_t forgotten = store_save_ring(snapshots->store);
	if (launch->has_status && launch->has_ended && WIFSIGNALED(launch->status))
		info_set(info, INFO_SNAPSHOT, "the program died (%s)", strsignal(WTERMSIG(launch->status)));
	else
		info_set(info, INFO_SNAPSHOT, "the recording ended");
	if (forgotten)
		summary_add_loss(info, forgotten, "calls were older than --ring keeps");
	if (snapshots->skipped)
		summary_add_loss(
			info, snapshots->skipped,
			"snapshots of slow calls or crashes, which came too often; raise the trigger's time");
}

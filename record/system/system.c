#include "record/system/system.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "record/clock.h"
#include "record/events/choice.h"
#include "record/process.h"
#include "record/summary.h"
#include "record/system/kernel/kernel.h"
#include "record/system/timeline.h"
#include "trace/notice.h"
#include "utils/feature.h"
#include "utils/log.h"

// Mapping takes time, and an ordinary user may lock 516 KB for each processor.
#define SWITCH_BUFFER_SIZE (512 << 10)
#define SWITCH_BUFFERS_TOTAL (4 << 20)
#define MIN_SWITCH_BUFFER_SIZE (64 << 10)
#define KERNEL_BUFFER_SIZE (16 << 20)
#define KERNEL_BUFFERS_TOTAL (256 << 20)
// The function graph's buffers wake nobody.
#define GRAPH_POLL_MS 10

struct system {
	const struct job *job;
	bool wants_switches, wants_tasks;

	struct kernel *kernel; // NULL unless the job asks for it

	GMutex lock;
	clockid_t clock;
	struct perf *perf;
	struct batch *batch;
	struct timeline *timeline;
	uint64_t lost_samples, lost_functions;
	uint64_t execs;
	GThread *opener;
	int first_event;
	struct error *failure;
	bool is_off;
	GThread *reader;
	int stop; // an eventfd
};

static bool events_match(const struct job *job, const char *const *names)
{
	const GPtrArray *items = job->options->events;
	for (guint i = 0; i < items->len; i++) {
		scoped(pattern) pattern = pattern_create(items->pdata[i], job->filter.syntax);
		for (const char *const *name = names; *name; name++)
			if (pattern_matches(pattern, *name))
				return true;
	}
	return false;
}

static void choose_default_events(struct system *system)
{
	static const char *const switches[] = { "linux:schedule", "linux:sched-in", "linux:sched-out", NULL };
	static const char *const tasks[] = { "linux:task-new", "linux:task-exit", "linux:task-name", NULL };
	const struct job *job = system->job;
	const struct filter_options *filter = &job->filter;
	bool is_default = !job->options->events && !filter->no_event;
	bool names_switches = job->options->events && events_match(job, switches);
	system->wants_switches = (is_default || names_switches) && !filter->no_sched && !filter->callers &&
				 !filter->locations && !job->options->nop;
	system->wants_tasks =
		(is_default || names_switches || (job->options->events && events_match(job, tasks))) &&
		!job->options->nop;
}

static GPtrArray *list_kernel_patterns(const GPtrArray *items)
{
	GPtrArray *patterns = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; items && i < items->len; i++) {
		const char *item = items->pdata[i];
		if (event_item_is_for_kernel(item))
			g_ptr_array_add(patterns, g_strndup(item, strrchr(item, '@') - item));
	}
	return patterns;
}

static struct error *check_no_kernel_items(const struct job *job)
{
	struct filter_options options = { .filters = job->filter.filters,
					  .triggers = job->filter.triggers,
					  .syntax = job->filter.syntax,
					  .scope = SCOPE_KERNEL };
	scoped(rules) rules = NULL;
	struct error *err = rules_create(&options, DEMANGLE_NONE, &rules);
	return err || rules_are_empty(rules) ? err
					     : error_create("a filter on @kernel needs --syscalls or -k");
}

struct error *system_create(const struct job *job, struct system **ret)
{
	struct system *system = *ret = g_new(struct system, 1);
	*system = (struct system){ .job = job, .first_event = -1, .stop = -1 };
	g_mutex_init(&system->lock);
	system->clock = clock_id_of(job->options->clock);
	choose_default_events(system);

	const struct system_options *options = job->system;
	g_autoptr(GPtrArray) patterns = list_kernel_patterns(job->options->events);
	if (!options->syscalls && !options->kernel && !options->kernel_depth && !patterns->len)
		return check_no_kernel_items(job);
	return error_wrap(HAVE_KERNEL ? kernel_create(job, patterns, &system->kernel)
				      : feature_left_out("that", "kernel"),
			  "cannot trace the kernel");
}

struct error *system_list_events(struct output *out)
{
	return HAVE_KERNEL ? kernel_list_tracepoints(out) : feature_left_out("-k", "kernel");
}

size_t system_kernel_buffer(const struct job *job)
{
	return job->system->kernel_buffer
		       ? job->system->kernel_buffer
		       : MIN(KERNEL_BUFFERS_TOTAL / g_get_num_processors(), KERNEL_BUFFER_SIZE);
}

static void add_task_event(struct system *system, struct moment moment,
			   const struct perf_event_header *record)
{
	const struct perf_task *body = (const void *)(record + 1);
	moment.tid = body->tid;
	bool is_new = record->type == PERF_RECORD_FORK;
	if (system->wants_tasks)
		timeline_notice(system->timeline, moment, is_new ? NOTICE_TASK_NEW : NOTICE_TASK_EXIT, NULL,
				0);
	if (!is_new)
		timeline_end_thread(system->timeline, body->tid);
}

static void add_name(struct system *system, struct moment moment, const struct perf_event_header *record)
{
	const struct {
		uint32_t pid, tid;
		char name[];
	} *body = (const void *)(record + 1);
	moment.tid = body->tid;
	if (system->wants_tasks)
		timeline_notice(system->timeline, moment, NOTICE_TASK_NAME, body->name, strlen(body->name));
}

static void add_record(void *context, struct moment moment, const struct perf_event_header *record)
{
	struct system *system = context;
	if (HAVE_KERNEL && system->kernel)
		kernel_add(system->kernel, system->timeline, moment, record);
	switch (record->type) {
	case PERF_RECORD_SWITCH:
		if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
			timeline_switch_out(system->timeline, moment,
					    record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
		else
			timeline_switch_in(system->timeline, moment);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		add_task_event(system, moment, record);
		break;
	case PERF_RECORD_COMM:
		system->execs += (record->misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
		add_name(system, moment, record);
		break;
	case PERF_RECORD_LOST: // an id, then the count
		system->lost_samples += ((const uint64_t *)(record + 1))[1];
		break;
	}
}

// A thread's earlier events are all in the buffers by the time that a later one is dated.
static void collect(struct system *system)
{
	uint64_t horizon = clock_nanoseconds(system->clock);
	perf_read(system->perf, system->batch);
	if (HAVE_KERNEL && system->kernel)
		system->lost_functions += kernel_read(system->kernel, horizon, system->batch);
	batch_drain(system->batch, horizon, add_record, system);
}

static gpointer read_until_stopped(gpointer context)
{
	struct system *system = context;
	g_autoptr(GArray) descriptors = g_array_new(false, false, sizeof(struct pollfd));
	g_array_append_vals(descriptors, &(struct pollfd){ .fd = system->stop, .events = POLLIN }, 1);
	perf_list_descriptors(system->perf, descriptors);
	struct pollfd *watched = (void *)descriptors->data;
	while (!watched[0].revents) {
		poll(watched, descriptors->len, system->kernel ? GRAPH_POLL_MS : -1);
		for (guint i = 1; i < descriptors->len; i++)
			if (watched[i].revents & POLLHUP)
				watched[i].fd = -1;
		g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&system->lock);
		collect(system);
	}
	return NULL;
}

// Each thread takes a descriptor for each processor and each kind of event.
static void allow_many_descriptors(void)
{
	struct rlimit limit;
	if (!getrlimit(RLIMIT_NOFILE, &limit))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static bool follow_threads(struct system *system, const GArray *tids)
{
	for (guint i = 0; i < tids->len; i++) {
		pid_t tid = g_array_index(tids, pid_t, i);
		if (!perf_follow_tasks(system->perf, tid, system->wants_switches, system->kernel) &&
		    errno != ESRCH)
			return false;
	}
	return true;
}

static size_t buffer_size(const struct system *system)
{
	if (system->kernel || system->job->system->kernel_buffer)
		return system_kernel_buffer(system->job);
	return CLAMP(SWITCH_BUFFERS_TOTAL / g_get_num_processors(), MIN_SWITCH_BUFFER_SIZE,
		     SWITCH_BUFFER_SIZE);
}

static gpointer open_first_event(gpointer context)
{
	struct system *system = context;
	system->first_event = perf_open_idle_event();
	return NULL;
}

void system_prepare(struct system *system)
{
	if (system->wants_tasks || system->kernel)
		system->opener = g_thread_try_new("first event", open_first_event, system, NULL);
}

void system_start(struct system *system, pid_t pid, const struct system_outputs *outputs)
{
	if (!system->wants_tasks && !system->kernel)
		return;
	g_clear_pointer(&system->opener, g_thread_join);
	allow_many_descriptors();
	g_autoptr(GArray) tids = process_threads(pid);
	if (!tids->len)
		g_array_append_val(tids, pid);
	system->perf = perf_create(system->clock, buffer_size(system));
	if (!follow_threads(system, tids) || (system->stop = eventfd(0, EFD_CLOEXEC)) < 0) {
		system->failure = error_from_errno("perf_event_open");
		return;
	}
	if (HAVE_KERNEL && system->kernel)
		system->failure = kernel_start(system->kernel, system->perf, tids, outputs);
	system->batch = batch_create();
	system->timeline = timeline_create(outputs->store, system->job->filter.threshold);
	// Without it, the buffers are read only at flushes, and what overflows is counted.
	system->reader = g_thread_try_new("kernel events", read_until_stopped, system, NULL);
}

void system_flush(struct system *system, uint32_t tid)
{
	if (!system->timeline)
		return;
	g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&system->lock);
	collect(system);
	timeline_flush(system->timeline, tid);
}

void system_enable(struct system *system, bool on)
{
	if (!system->timeline || system->is_off != on)
		return;
	perf_enable(system->perf, on);
	if (HAVE_KERNEL && system->kernel)
		kernel_enable(system->kernel, on);
	system->is_off = !on;
}

static void stop(struct system *system)
{
	g_clear_pointer(&system->opener, g_thread_join);
	if (!system->timeline)
		return;
	if (HAVE_KERNEL && system->kernel)
		kernel_enable(system->kernel, false);
	eventfd_write(system->stop, 1);
	g_clear_pointer(&system->reader, g_thread_join);
	collect(system);
	g_clear_pointer(&system->timeline, timeline_destroy);
}

void system_finish(struct system *system, struct info *info)
{
	stop(system);
	if (system->failure && (system->kernel || system->job->options->events)) {
		g_autofree char *reason = g_strconcat(
			"process lacks the kernel's events: ", error_message(system->failure), NULL);
		summary_add_loss(info, 1, reason);
	} else if (system->failure) {
		log_debug("event", "no scheduling events: %s", error_message(system->failure));
	}
	// A buffer tells of an overflow only with its next event, and there may have been none.
	uint64_t lost = system->lost_functions +
			MAX(system->lost_samples, system->perf ? perf_count_lost(system->perf) : 0);
	if (lost)
		summary_add_loss(info, lost,
				 "of the kernel's events overflowed its buffer; raise --kernel-buffer");
}

uint64_t system_count_execs(const struct system *system)
{
	return system->execs;
}

void system_destroy(struct system *system)
{
	if (!system)
		return;
	stop(system);
	if (HAVE_KERNEL)
		kernel_destroy(system->kernel);
	error_destroy(system->failure);
	batch_destroy(system->batch);
	perf_destroy(system->perf);
	fd_release(&system->first_event);
	fd_release(&system->stop);
	g_mutex_clear(&system->lock);
	g_free(system);
}

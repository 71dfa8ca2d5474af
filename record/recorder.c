#include "record/recorder.h"

#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "record/live/attach.h"
#include "record/live/steering.h"
#include "record/program.h"
#include "record/python/launch.h"
#include "record/signals.h"
#include "record/summary.h"
#include "record/system/readings.h"
#include "record/system/watches.h"
#include "utils/log.h"

// Nothing tells us when a process that is not our child ends.
#define ORPHAN_POLL_NS 2000000
#define FIRST_CALL_POLL_NS 1000000
#define WAIT_NOTICE_NS 1000000000
// One packing thread keeps up with about this many busy ones.
#define CPUS_PER_THREAD 4

static void recorder_clear(struct recorder *recorder)
{
	launch_finish();
	requests_destroy(recorder->requests);
	execs_destroy(recorder->execs);
	drain_destroy(recorder->drain);
	throttle_destroy(recorder->streams.throttle);
	g_clear_pointer(&recorder->streams.ended_tasks, g_async_queue_unref);
	system_destroy(recorder->system);
	ticker_destroy(recorder->ticker);
	segment_destroy(recorder->segment);
	event_registry_destroy(recorder->event_types);
	store_destroy(recorder->store);
	planner_destroy(recorder->planner);
	info_clear(&recorder->info);
	elf_file_destroy(recorder->program);
	g_free(recorder->preload);
	g_free(recorder->path);
}

static uint32_t choose_ring_words(uint64_t buffer_size)
{
	uint64_t asked = buffer_size / sizeof(uint64_t), words = CLAMP(asked, RING_MIN_WORDS, RING_MAX_WORDS);
	if (buffer_size && words != asked)
		log_note("-b: using %" G_GUINT64_FORMAT "K, the nearest size that a buffer can have",
			 words * sizeof(uint64_t) >> 10);
	return buffer_size ? words : 0;
}

static struct error *choose_settings(const struct job *job, struct session_settings *settings)
{
	const struct record_options *options = job->options;
	g_autofree char *library = NULL;
	struct error *err = library_find(options->library_path, &library);
	if (err)
		return err;
	struct stat pid_namespace;
	*settings = (struct session_settings){
		.pid_namespace =
			stat("/proc/self/ns/pid", &pid_namespace) ? UINT64_MAX : pid_namespace.st_ino,
		.ring_words = choose_ring_words(options->buffer_size),
		.max_depth = options->max_stack ? options->max_stack : UINT32_MAX,
		.traces_python = job->traces_python,
		.reports_exits = options->ring_size,

	};
	g_strlcpy(settings->library_path, library, sizeof(settings->library_path));
	clock_choose(options->clock, settings);
	return signal_actions_parse(options->signals, settings->signal_actions);
}

static struct error *open_program(struct recorder *recorder)
{
	const char *name = recorder->job->program[0];
	struct error *err = program_find(name, &recorder->path);
	return err ? err
		   : error_wrap(program_open("/", ".", recorder->path, &recorder->program),
				"cannot trace '%s'", name);
}

// All that can be wrong with the command is found here, before an earlier recording is touched.
static struct error *check_job(struct recorder *recorder, struct session_settings *settings)
{
	const struct job *job = recorder->job;
	if (job->options->nest_libcall && job->filter.no_libcall)
		return error_create("-l and --no-libcall contradict each other; give one of them");
	struct error *err = job->pid ? attach_check(recorder) : open_program(recorder);
	if (!err && job->traces_python)
		err = python_check_version(recorder->program, &(uint32_t){ 0 });
	if (!err)
		err = choose_settings(job, settings);
	if (!err)
		err = system_create(job, &recorder->system);
	if (err)
		return err;
	recorder->preload =
		program_preload_entry(recorder->program, settings->library_path, getenv("LD_PRELOAD"));
	err = planner_create(job, recorder->program, &recorder->planner);
	if (err || (err = watches_check(job, recorder->program, &settings->watches)))
		return err;
	readings_check(rules_possible_flags(planner_rules(recorder->planner)));
	return steering_check(job, planner_rules(recorder->planner));
}

void recorder_update_pruning(struct recorder *recorder)
{
	uint32_t flags = rules_possible_flags(planner_rules(recorder->planner));
	recorder->pruning.version++;
	recorder->pruning.has_rules = flags & (RULE_TIME | RULE_TRACE | RULE_CALLER | RULE_SNAPSHOT);
	if (recorder->pruning.threshold || (flags & (RULE_TIME | RULE_CALLER | RULE_SNAPSHOT)))
		recorder->streams.pruning = &recorder->pruning;
}

static void start_draining(struct recorder *recorder)
{
	const struct job *job = recorder->job;
	recorder->pruning = (struct prune_settings){ .rule_of = planner_rule_of,
						     .context = recorder->planner,
						     .threshold = job->filter.threshold,
						     .on_slow_call = snapshots_note_slow_call,
						     .slow_call_context = &recorder->snapshots };
	recorder->streams = (struct stream_settings){ .store = recorder->store, .system = recorder->system };
	recorder_update_pruning(recorder);
	if (job->options->throttle)
		recorder->streams.throttle =
			throttle_create(recorder->segment, planner_can_throttle, recorder->planner);
	recorder->streams.ended_tasks = job->wait_for_reader ? g_async_queue_new() : NULL;
	unsigned threads = job->options->thread_count ? job->options->thread_count
						      : MAX(g_get_num_processors() / CPUS_PER_THREAD, 1);
	recorder->drain = drain_create(recorder->segment, &recorder->streams, threads);
	recorder->execs = execs_create(recorder->segment);
	recorder->requests = requests_create(recorder->segment, recorder->planner, recorder->store,
					     recorder->drain, recorder->execs);
	if (job->options->ring_size)
		drain_watch_crashes(recorder->drain, snapshots_note_crash, &recorder->snapshots);
	recorder->snapshots = (struct snapshots){ .directory = job->directory,
						  .launch = &recorder->launch,
						  .session = recorder->segment->session,
						  .info = &recorder->info,
						  .store = recorder->store,
						  .drain = recorder->drain,
						  .planner = recorder->planner };
}

static struct error *start_program(struct recorder *recorder)
{
	const struct job *job = recorder->job;
	if (job->pid) {
		launch_adopt(job->pid, recorder->segment, &recorder->launch);
		return NULL;
	}
	struct error *err =
		launch_start(job, recorder->path, recorder->preload, recorder->segment, &recorder->launch);
	if (!err)
		execs_expect(recorder->execs, recorder->launch.pid);
	return err;
}

static void follow_in_kernel(void *context)
{
	struct recorder *recorder = context;
	system_start(recorder->system, recorder->launch.pid,
		     &(struct system_outputs){ recorder->store, recorder->planner, recorder->event_types });
	if (recorder->is_idle)
		system_enable(recorder->system, false);
}

static struct error *start(struct recorder *recorder, const struct session_settings *settings)
{
	const struct job *job = recorder->job;
	system_prepare(recorder->system);
	summary_describe_job(job, recorder->program, recorder->path, &recorder->info);
	struct error *err = segment_create(settings, &recorder->segment);
	if (!err)
		err = store_create(job->directory, job->options->max_size, &recorder->info, job->remote,
				   &recorder->store);
	if (err)
		return err;
	if (job->options->ring_size)
		store_use_ring(recorder->store, job->options->ring_size);
	recorder->start = clock_read(settings);
	recorder->event_types = event_registry_create(recorder->store);
	planner_connect(recorder->planner, recorder->segment, recorder->store, recorder->event_types);
	start_draining(recorder);
	steering_begin(recorder);
	if ((err = start_program(recorder)))
		return err;
	if (job->pid)
		follow_in_kernel(recorder);
	else
		requests_before_first_plan(recorder->requests, follow_in_kernel, recorder);

	// After the launch, so that the program does not inherit it.
	struct sched_param priority = { .sched_priority = job->options->realtime_priority };
	if (priority.sched_priority && sched_setscheduler(0, SCHED_FIFO, &priority))
		log_note("--rt-prio needs root or a higher ulimit -r; recording at normal priority");
	if (settings->clock_source == CLOCK_SOURCE_COARSE)
		err = ticker_create(recorder->segment->session, &recorder->ticker);
	return !err && job->pid ? attach_start(recorder) : err;
}

void recorder_serve(struct recorder *recorder)
{
	struct session *session = recorder->segment->session;
	requests_serve(recorder->requests);
	recorder->pruning.callers_only = rules_callers_only(planner_rules(recorder->planner));
	if (recorder->job->wait_for_reader)
		recorder->job->wait_for_reader(recorder->job->on_start_context);
	drain_poll(recorder->drain);
	snapshots_take_due(&recorder->snapshots);
	if (store_totals(recorder->store).stop_reason)
		segment_finish(recorder->segment);
	if (session->is_finished)
		system_enable(recorder->system, false);
}

// --duration counts from the first call, since planning a large program takes a while. Gives how long the
// recorder may sleep.
static uint64_t keep_to_duration(struct recorder *recorder, uint64_t *end_time)
{
	uint64_t duration = recorder->job->options->duration, now = clock_monotonic_ns();
	if (!duration || recorder->segment->has_finished)
		return UINT64_MAX;
	if (!*end_time && (recorder->job->pid || recorder->is_idle || recorder->segment->session->ring_count))
		*end_time = now + duration;
	if (!*end_time)
		return FIRST_CALL_POLL_NS;
	if (now < *end_time)
		return *end_time - now;
	segment_finish(recorder->segment);
	system_enable(recorder->system, false);
	return 0;
}

// Until the program and all its traced descendants have ended. The first Ctrl-C is the program's; one
// more, or one after it has ended, leaves whatever still runs to itself.
static void run(struct recorder *recorder)
{
	struct segment *segment = recorder->segment;
	struct launch *launch = &recorder->launch;
	uint64_t end_time = 0, notice_time = 0;
	for (;;) {
		uint32_t doorbell = segment_doorbell(segment);
		launch_poll(launch);
		recorder_serve(recorder);
		steering_serve(recorder);
		uint64_t time_left = keep_to_duration(recorder, &end_time), now = clock_monotonic_ns();
		if (launch_stop_requests() > !(launch->has_ended || launch->is_adopted) ||
		    (launch->is_adopted && segment->session->is_finished))
			return;
		if (launch->has_ended &&
		    (segment->session->is_finished ||
		     (!segment_has_other_users(segment) && !execs_are_pending(recorder->execs))))
			return;
		if (launch->has_ended && !notice_time)
			notice_time = now + WAIT_NOTICE_NS;
		if (launch->has_ended && now > notice_time && isatty(STDERR_FILENO)) {
			log_note("the program has ended, but some of its children run on; Ctrl-C stops "
				 "recording them");
			notice_time = UINT64_MAX;
		}
		uint64_t interval = launch->has_ended || recorder->job->options->keep_pid ? ORPHAN_POLL_NS
											  : DRAIN_INTERVAL_NS;
		segment_sleep(segment, doorbell, MIN(interval, time_left));
	}
}

static int exit_status_of(const struct launch *launch)
{
	if (!launch->has_status || !launch->has_ended)
		return 0;
	return WIFSIGNALED(launch->status) ? 128 + WTERMSIG(launch->status) : WEXITSTATUS(launch->status);
}

static void finish(struct recorder *recorder, uint64_t elapsed, struct record_result *result)
{
	if (recorder->job->pid)
		info_set(&recorder->info, INFO_DETACH_TIME, "%" G_GUINT64_FORMAT,
			 clock_read(&recorder->segment->settings).nanoseconds);
	drain_all(recorder->drain);
	snapshots_take_due(&recorder->snapshots);
	g_clear_pointer(&recorder->drain, drain_destroy);
	system_finish(recorder->system, &recorder->info);
	execs_finish(recorder->execs,
		     recorder->segment->session->is_finished ? 0 : system_count_execs(recorder->system));
	branches_finish(planner_events(recorder->planner)->branches, recorder->store);
	if (recorder->job->options->ring_size)
		snapshots_finish(&recorder->snapshots, &recorder->info);
	uint64_t hook_picoseconds =
		summary_describe_hook_cost(recorder->segment, recorder->start, &recorder->info);
	struct writer_totals totals = store_totals(recorder->store);
	planner_report_unmatched(recorder->planner);
	if (!recorder->job->pid)
		planner_report_patches(recorder->planner);
	summary_describe_end(recorder->segment, &recorder->launch, &totals, elapsed, &recorder->info);
	summary_print(recorder->job, &recorder->launch, &totals, elapsed, hook_picoseconds);

	*result = (struct record_result){ .exit_status = exit_status_of(&recorder->launch),
					  .has_data = totals.calls || recorder->job->options->events };
	scoped(error) err = store_finish(recorder->store, &recorder->info);
	if (err)
		log_note("%s", error_message(err));
}

struct error *record_program(const struct job *job, struct record_result *result)
{
	__attribute__((cleanup(recorder_clear))) struct recorder recorder = { .job = job };
	struct session_settings settings = { 0 };
	struct error *err = check_job(&recorder, &settings);
	if (!err && job->options->keep_pid && !job->pid)
		err = launch_step_aside(job, recorder.path, recorder.preload, &recorder.launch);
	uint64_t start_time = clock_monotonic_ns();
	if (err || (err = start(&recorder, &settings)))
		return err;
	if (job->on_start)
		job->on_start(job->on_start_context);
	run(&recorder);
	err = job->pid ? attach_end(&recorder) : NULL;
	finish(&recorder, clock_monotonic_ns() - start_time, result);
	return err;
}

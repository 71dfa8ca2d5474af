#include "record/recorder.h"

#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "record/events/registry.h"
#include "record/launch.h"
#include "record/program.h"
#include "record/python/launch.h"
#include "record/requests.h"
#include "record/signals.h"
#include "record/summary.h"
#include "record/system/system.h"
#include "utils/log.h"

// Nothing tells us when a process that is not our child ends.
#define ORPHAN_POLL_NS 2000000
#define WAIT_NOTICE_NS 1000000000
// One packing thread keeps up with about this many busy ones.
#define CPUS_PER_THREAD 4

struct recorder {
	const struct job *job;
	char *path;
	char *preload;
	struct elf_file *program;
	struct info info;
	struct launch launch;
	struct planner *planner;
	struct segment *segment;
	struct store *store;
	struct event_registry *event_types;
	struct system *system;
	struct ticker *ticker;
	struct prune_settings pruning;
	struct stream_settings streams;
	struct drain *drain;
	struct requests *requests;
};

static void recorder_clear(struct recorder *recorder)
{
	launch_finish();
	requests_destroy(recorder->requests);
	drain_destroy(recorder->drain);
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
		.ring_words = CLAMP(options->buffer_size / sizeof(uint64_t), RING_MIN_WORDS, RING_MAX_WORDS),
		.max_depth = options->max_stack ? options->max_stack : UINT32_MAX,
		.traces_python = job->traces_python,
		.starts_off = job->filter.starts_off || options->nop,
	};
	g_strlcpy(settings->library_path, library, sizeof(settings->library_path));
	clock_choose(options->clock, settings);
	return signal_actions_parse(options->signals, settings->signal_actions);
}

// All that can be wrong with the command is found here, before an earlier recording is touched.
static struct error *check_job(struct recorder *recorder, struct session_settings *settings)
{
	const struct job *job = recorder->job;
	if (job->options->nest_libcall && job->filter.no_libcall)
		return error_create("-l and --no-libcall contradict each other; give one of them");
	struct error *err = program_find(job->program[0], &recorder->path);
	if (!err)
		err = error_wrap(program_open("/", ".", recorder->path, &recorder->program),
				 "cannot trace '%s'", job->program[0]);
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
	return planner_create(job, recorder->program, &recorder->planner);
}

static void start_draining(struct recorder *recorder)
{
	const struct job *job = recorder->job;
	recorder->pruning = (struct prune_settings){ .rule_of = planner_rule_of,
						     .context = recorder->planner,
						     .threshold = job->filter.threshold };
	bool prunes = job->filter.threshold ||
		      (rules_possible_flags(planner_rules(recorder->planner)) & (RULE_TIME | RULE_CALLER));
	recorder->streams = (struct stream_settings){ .store = recorder->store,
						      .system = recorder->system,
						      .pruning = prunes ? &recorder->pruning : NULL };
	unsigned threads = job->options->thread_count ? job->options->thread_count
						      : MAX(g_get_num_processors() / CPUS_PER_THREAD, 1);
	recorder->drain = drain_create(recorder->segment, &recorder->streams, threads);
	recorder->requests =
		requests_create(recorder->segment, recorder->planner, recorder->store, recorder->drain);
}

static struct error *start(struct recorder *recorder, const struct session_settings *settings)
{
	const struct job *job = recorder->job;
	summary_describe_job(job, recorder->program, recorder->path, &recorder->info);
	struct error *err = segment_create(settings, &recorder->segment);
	if (!err)
		err = store_create(job->directory, job->options->max_size, &recorder->info, job->remote,
				   &recorder->store);
	if (err)
		return err;
	recorder->event_types = event_registry_create(recorder->store);
	planner_connect(recorder->planner, recorder->segment, recorder->store, recorder->event_types);
	start_draining(recorder);
	if ((err = launch_start(job, recorder->path, recorder->preload, recorder->segment,
				&recorder->launch)))
		return err;
	requests_expect(recorder->requests, recorder->launch.pid);
	system_start(recorder->system, recorder->launch.pid,
		     &(struct system_outputs){ recorder->store, recorder->planner, recorder->event_types,
					       settings->clock_id });

	// After the launch, so that the program does not inherit it.
	struct sched_param priority = { .sched_priority = job->options->realtime_priority };
	if (priority.sched_priority && sched_setscheduler(0, SCHED_FIFO, &priority))
		log_note("--rt-prio needs root or a higher ulimit -r; recording at normal priority");
	if (settings->clock_source == CLOCK_SOURCE_COARSE)
		recorder->ticker = ticker_create(recorder->segment->session);
	return NULL;
}

static void serve(struct recorder *recorder)
{
	struct session *session = recorder->segment->session;
	requests_serve(recorder->requests);
	recorder->pruning.callers_only = rules_callers_only(planner_rules(recorder->planner));
	drain_poll(recorder->drain);
	if (!session->is_finished && store_totals(recorder->store).stop_reason) {
		session->is_finished = true;
		segment_call_attention(recorder->segment);
	}
	if (session->is_finished)
		system_enable(recorder->system, false);
}

// Until the program and all its traced descendants have ended. The first Ctrl-C is the program's; one
// more, or one after it has ended, leaves whatever still runs to itself.
static void run(struct recorder *recorder)
{
	struct segment *segment = recorder->segment;
	struct launch *launch = &recorder->launch;
	uint64_t notice_time = 0;
	for (;;) {
		uint32_t doorbell = segment_doorbell(segment);
		launch_poll(launch);
		serve(recorder);
		if (launch_stop_requests() > !launch->has_ended)
			return;
		if (launch->has_ended &&
		    (segment->session->is_finished ||
		     (!requests_are_expected(recorder->requests) && !segment_has_other_users(segment))))
			return;
		if (launch->has_ended && !notice_time)
			notice_time = clock_monotonic_ns() + WAIT_NOTICE_NS;
		if (launch->has_ended && clock_monotonic_ns() > notice_time && isatty(STDERR_FILENO)) {
			log_note("the program has ended, but some of its children run on; Ctrl-C stops "
				 "recording them");
			notice_time = UINT64_MAX;
		}
		segment_sleep(segment, doorbell,
			      launch->has_ended || !launch->has_status ? ORPHAN_POLL_NS : DRAIN_INTERVAL_NS);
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
	g_clear_pointer(&recorder->drain, drain_destroy);
	system_finish(recorder->system, &recorder->info);
	branches_store(planner_events(recorder->planner)->branches, recorder->store);
	struct writer_totals totals = store_totals(recorder->store);
	planner_report(recorder->planner);
	summary_describe_end(recorder->segment, &recorder->launch, &totals, elapsed, &recorder->info);
	summary_print(recorder->job, &recorder->launch, &totals, elapsed);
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
	if (!err && job->options->keep_pid)
		err = launch_step_aside(job, recorder.path, recorder.preload, &recorder.launch);
	uint64_t start_time = clock_monotonic_ns();
	if (err || (err = start(&recorder, &settings)))
		return err;
	if (job->on_start)
		job->on_start(job->on_start_context);
	run(&recorder);
	finish(&recorder, clock_monotonic_ns() - start_time, result);
	return NULL;
}

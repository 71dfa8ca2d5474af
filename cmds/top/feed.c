#include "cmds/top/feed.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "cmds/record.h"
#include "utils/log.h"

#define MAX_BACKLOG (8 << 20) // bytes of calls that wait to be read
#define BACKLOG_POLL_US 5000
#define MAX_OUTPUT (1 << 20)
#define STAT_BLOCK_SIZE 512

struct feed {
	char *directory;
	pid_t recorder; // 0 once it has been waited for
	int output_pipe;
	GString *output;
	bool output_was_cut;

	struct trace *trace;
	struct walk *walk;
	struct profiler *profiler;
};

// The child's side.
struct recording {
	char *blocks_path;
	pid_t reader;
	int started; // a pipe
};

static volatile sig_atomic_t recorder_pid, is_stopping;

static void on_signal(int number, siginfo_t *info, void *context G_GNUC_UNUSED)
{
	is_stopping = true;
	// What the terminal sends, the recorder and the program get as well.
	if (recorder_pid && (info->si_code != SI_KERNEL || number == SIGHUP))
		kill(recorder_pid, number);
}

static void take_signals(pid_t recorder)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
	recorder_pid = recorder;
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
		struct sigaction previous;
		if (!sigaction(numbers[i], NULL, &previous) && previous.sa_handler != SIG_IGN)
			sigaction(numbers[i],
				  &(struct sigaction){ .sa_sigaction = on_signal,
						       .sa_flags = SA_SIGINFO | SA_RESTART },
				  NULL);
	}
}

static void tell_of_start(void *context)
{
	const struct recording *recording = context;
	if (write(recording->started, "", 1) < 0)
		raise(SIGTERM);
}

static void wait_for_reader(void *context)
{
	const struct recording *recording = context;
	for (struct stat status; getppid() == recording->reader && !stat(recording->blocks_path, &status) &&
				 status.st_blocks * STAT_BLOCK_SIZE > MAX_BACKLOG;)
		g_usleep(BACKLOG_POLL_US);
}

static void leave_terminal(int output)
{
	scoped_fd nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
	dup2(nothing, STDIN_FILENO);
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		if (isatty(fd))
			dup2(output, fd);
	}
}

__attribute__((noreturn)) static void record(struct feed *feed, struct job *job, struct recording *recording)
{
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	recording->blocks_path = g_build_filename(feed->directory, BLOCKS_FILE, NULL);
	job->directory = feed->directory;
	job->is_temporary = true;
	job->filter.no_event = true;
	job->on_start = tell_of_start;
	job->on_start_context = recording;
	job->wait_for_reader = wait_for_reader;

	struct record_result result = { 0 };
	struct error *err = record_program(job, &result);
	if (err && error_message(err))
		log_fatal(error_message(err));
	if (getppid() != recording->reader)
		temporary_recording_remove(&feed->directory);
	_exit(err ? error_exit_status(err) : result.exit_status);
}

static struct error *check_erasing(const char *directory)
{
	g_autofree char *path = g_strconcat(directory, ".XXXXXX", NULL);
	scoped_fd fd = g_mkstemp(path);
	unlink(path);
	if (fd < 0 || fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 1))
		return error_from_errno("cannot erase parts of files in %s; set TMPDIR, for one to /dev/shm",
					g_get_tmp_dir());
	return NULL;
}

static struct error *start_recorder(struct feed *feed, struct job *job, bool keeps_off_terminal)
{
	int started[2], output[2];
	if (pipe2(started, O_CLOEXEC) || pipe2(output, O_CLOEXEC))
		return error_from_errno("cannot start the recorder");
	scoped_fd start_signal = started[0];
	feed->output_pipe = output[0];
	fcntl(output[0], F_SETFL, O_NONBLOCK);
	fcntl(output[0], F_SETPIPE_SZ, MAX_OUTPUT);

	struct recording recording = { .reader = getpid(), .started = started[1] };
	pid_t pid = fork();
	if (!pid) {
		close(output[0]);
		if (keeps_off_terminal)
			leave_terminal(output[1]);
		record(feed, job, &recording);
	}
	struct error *err = pid < 0 ? error_from_errno("cannot start the recorder") : NULL;
	close(started[1]);
	close(output[1]);
	if (err)
		return err;
	take_signals(feed->recorder = pid);
	char byte;
	if (read(start_signal, &byte, 1) == 1)
		return NULL;
	// The recorder has said why.
	int status = feed_finish(feed);
	return error_from_status(status ? status : 1);
}

struct error *feed_start(const struct options *options, bool keeps_off_terminal, struct feed **ret)
{
	scoped(feed) feed = g_new(struct feed, 1);
	*feed = (struct feed){ .output_pipe = -1, .output = g_string_new(NULL) };
	struct job job;
	struct error *err = record_job_from(options, &job);
	if (err || (err = temporary_recording_create(&feed->directory)) ||
	    (err = check_erasing(feed->directory)) ||
	    (err = start_recorder(feed, &job, keeps_off_terminal)) ||
	    (err = trace_open(feed->directory, &options->trace, &feed->trace)) ||
	    (err = walk_create(feed->trace, NULL, WALK_FOLLOW | WALK_CONSUME | WALK_OWN_RECORDS,
			       &feed->walk)))
		return err;
	feed->profiler = profiler_create(feed->trace, STATS_HISTOGRAM);
	*ret = g_steal_pointer(&feed);
	return NULL;
}

static int wait_for_recorder(struct feed *feed)
{
	int status = 0;
	waitpid(feed->recorder, &status, 0);
	recorder_pid = feed->recorder = 0;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void feed_destroy(struct feed *feed)
{
	if (!feed)
		return;
	// Without its file, the recorder no longer waits for a reader.
	temporary_recording_remove(&feed->directory);
	if (feed->recorder) {
		feed_stop(feed);
		wait_for_recorder(feed);
	}
	profiler_destroy(feed->profiler);
	walk_destroy(feed->walk);
	trace_destroy(feed->trace);
	fd_release(&feed->output_pipe);
	g_string_free(feed->output, TRUE);
	g_free(feed);
}

struct trace *feed_trace(const struct feed *feed)
{
	return feed->trace;
}

static void collect_output(struct feed *feed)
{
	GString *output = feed->output;
	size_t length = output->len;
	g_string_set_size(output, length + MAX_OUTPUT);
	ssize_t size = read(feed->output_pipe, output->str + length, MAX_OUTPUT);
	g_string_truncate(output, length + MAX(size, 0));
	if (output->len > MAX_OUTPUT) {
		g_string_erase(output, 0, output->len - MAX_OUTPUT);
		feed->output_was_cut = true;
	}
}

bool feed_read(struct feed *feed)
{
	collect_output(feed);
	return profiler_read(feed->profiler, feed->walk);
}

struct profile *feed_take(struct feed *feed)
{
	return profiler_take(feed->profiler);
}

const GString *feed_output(const struct feed *feed)
{
	return feed->output;
}

void feed_stop(struct feed *feed)
{
	is_stopping = true;
	kill(feed->recorder, SIGTERM);
}

bool feed_is_stopping(const struct feed *feed G_GNUC_UNUSED)
{
	return is_stopping;
}

int feed_finish(struct feed *feed)
{
	int status = wait_for_recorder(feed);
	collect_output(feed);
	if (feed->output_was_cut)
		log_note("only the last megabyte of the program's output was kept");
	fwrite(feed->output->str, 1, feed->output->len, isatty(STDERR_FILENO) ? stderr : stdout);
	fflush(stdout);
	return status;
}

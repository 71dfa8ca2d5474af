#include "record/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "record/process.h"

static const int stopping_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT };
// These come from the program's process group or from a failed write, and must not end the recorder.
static const int ignored_signals[] = { SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2, SIGALRM };

static struct sigaction original_actions[NSIG];
static sigset_t changed_signals;
static struct segment *volatile doorbell;
static volatile sig_atomic_t stop_requests, forward_to;

static void on_signal(int number, siginfo_t *info, void *context)
{
	(void)context;
	int saved_errno = errno;
	// The terminal signals the whole group, and the program may do the same.
	if (number != SIGCHLD && (!forward_to || info->si_pid != forward_to)) {
		stop_requests++;
		if (forward_to && info->si_code != SI_KERNEL)
			kill(forward_to, number);
	}
	if (doorbell)
		segment_ring_doorbell(doorbell);
	errno = saved_errno;
}

static void change_signal(int number, const struct sigaction *action)
{
	sigaction(number, NULL, &original_actions[number]);
	// As under nohup.
	if (number != SIGCHLD && original_actions[number].sa_handler == SIG_IGN)
		return;
	sigaddset(&changed_signals, number);
	sigaction(number, action, NULL);
}

static void take_signals(struct segment *segment)
{
	const struct sigaction handle = { .sa_sigaction = on_signal,
					  .sa_flags = SA_SIGINFO | SA_RESTART | SA_NOCLDSTOP };
	doorbell = segment;
	stop_requests = 0;
	change_signal(SIGCHLD, &handle);
	for (size_t i = 0; i < G_N_ELEMENTS(stopping_signals); i++)
		change_signal(stopping_signals[i], &handle);
	for (size_t i = 0; i < G_N_ELEMENTS(ignored_signals); i++)
		change_signal(ignored_signals[i], &(struct sigaction){ .sa_handler = SIG_IGN });
}

void launch_finish(void)
{
	for (int number = 1; number < NSIG; number++)
		if (sigismember(&changed_signals, number) == 1)
			sigaction(number, &original_actions[number], NULL);
	sigemptyset(&changed_signals);
	doorbell = NULL;
	forward_to = 0;
}

unsigned launch_stop_requests(void)
{
	return stop_requests;
}

static char **build_environment(const struct job *job, const char *preload, uint32_t segment_id)
{
	char **inherited = g_get_environ();
	if (job->options->no_pltbind)
		inherited = g_environ_setenv(inherited, "LD_BIND_NOT", "1", true);
	size_t count = g_strv_length(inherited);
	char **environment = g_renew(char *, inherited, count + 3);
	// The loader takes the last LD_PRELOAD, and libmcount removes both entries again.
	environment[count] = g_strdup_printf(SESSION_VARIABLE "%u", segment_id);
	environment[count + 1] = g_strdup(preload);
	environment[count + 2] = NULL;
	return environment;
}

// Tells errno to `channel` if that fails.
__attribute__((noreturn)) static void become_program(const struct job *job, const char *path,
						     char **environment, int channel)
{
	if (job->options->no_randomize)
		personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE);
	execve(path, job->program, environment);
	int cause = errno;
	send(channel, &cause, sizeof(cause), MSG_NOSIGNAL);
	_exit(127);
}

static struct error *open_channel(int ends[2])
{
	return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
		       ? error_from_errno("cannot start the program")
		       : NULL;
}

struct error *launch_step_aside(const struct job *job, const char *path, const char *preload,
				struct launch *launch)
{
	int ends[2];
	struct error *err = open_channel(ends);
	if (err)
		return err;
	launch->pid = getpid();
	// Twice, so that the program does not find a child that it never made.
	pid_t middle = fork();
	if (middle < 0)
		return error_from_errno("cannot start the recorder");
	if (!middle) {
		if (fork())
			_exit(0);
		close(ends[0]);
		launch->channel = ends[1];
		return NULL;
	}
	close(ends[1]);
	waitpid(middle, NULL, 0);
	uint32_t segment_id;
	if (read(ends[0], &segment_id, sizeof(segment_id)) != sizeof(segment_id))
		_exit(1);
	become_program(job, path, build_environment(job, preload, segment_id), ends[0]);
}

static struct error *fork_program(const struct job *job, const char *path, const char *preload,
				  struct segment *segment, const sigset_t *mask, struct launch *launch)
{
	int ends[2];
	struct error *err = open_channel(ends);
	if (err)
		return err;
	g_auto(GStrv) environment = build_environment(job, preload, segment->settings.id);
	launch->pid = fork();
	if (!launch->pid) {
		launch_finish();
		sigprocmask(SIG_SETMASK, mask, NULL);
		become_program(job, path, environment, ends[0]);
	}
	err = launch->pid < 0 ? error_from_errno("cannot start the program") : NULL;
	close(ends[0]);
	launch->channel = ends[1];
	launch->has_status = true;
	return err;
}

struct error *launch_start(const struct job *job, const char *path, const char *preload,
			   struct segment *segment, struct launch *launch)
{
	sigset_t all, mask;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &mask);
	take_signals(segment);
	struct error *err = NULL;
	if (!launch->pid)
		err = fork_program(job, path, preload, segment, &mask, launch);
	else
		send(launch->channel, &segment->settings.id, sizeof(uint32_t), MSG_NOSIGNAL);
	forward_to = MAX(launch->pid, 0);
	sigprocmask(SIG_SETMASK, &mask, NULL);

	// A successful exec closes the other end.
	scoped_fd channel = launch->channel;
	int cause;
	if (!err && read(channel, &cause, sizeof(cause)) == sizeof(cause)) {
		waitpid(launch->pid, NULL, 0);
		err = error_create("cannot run %s: %s", path, g_strerror(cause));
	}
	return err;
}

void launch_adopt(pid_t pid, struct segment *segment, struct launch *launch)
{
	*launch = (struct launch){ .pid = pid, .is_adopted = true };
	// A shell ignores it for a job in the background, for the sake of a program that we did not start.
	signal(SIGINT, SIG_DFL);
	take_signals(segment);
}

void launch_poll(struct launch *launch)
{
	if (launch->has_ended)
		return;
	if (launch->has_status)
		launch->has_ended = wait4(launch->pid, &launch->status, WNOHANG, &launch->usage) != 0;
	else
		launch->has_ended = process_has_ended(launch->pid, true);
	if (launch->has_ended)
		forward_to = 0;
}

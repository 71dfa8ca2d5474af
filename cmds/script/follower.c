// The script runs in a process of its own, which reads the recording as it grows. So it cannot change what
// the program inherits, slow it down, or take the recorder with it.
//
// Over one socket: the follower says that the script has begun, the recorder that the recording has, and the
// follower how the script ended.
#include "cmds/script/follower.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "cmds/script/feed.h"
#include "trace/walk.h"
#include "utils/log.h"

// Any other message is an exit status.
#define MESSAGE_BEGUN (-1)
#define MESSAGE_NONE (-2)

static void send_message(int socket, int message)
{
	send(socket, &message, sizeof(message), MSG_NOSIGNAL);
}

static int receive_message(int socket)
{
	int message;
	return TEMP_FAILURE_RETRY(recv(socket, &message, sizeof(message), MSG_WAITALL)) == sizeof(message)
		       ? message
		       : MESSAGE_NONE;
}

static struct error *follow(const struct options *options, const char *directory, struct script *script,
			    int socket)
{
	// Ctrl-C is for the program. SIGIO ends this process when the recorder's end of the socket closes.
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	signal(SIGIO, SIG_DFL);
	fcntl(socket, F_SETOWN, getpid());
	fcntl(socket, F_SETFL, O_ASYNC);
	// The recorder has applied the filters.
	const struct filter_options filter = { .no_event = options->filter.no_event,
					       .no_sched = options->filter.no_sched };
	scoped(trace) trace = NULL;
	struct error *err = trace_open(directory, &options->trace, &trace);
	return err ? err : script_feed(script, trace, options, &filter, WALK_FOLLOW);
}

static struct error *run_script(const struct options *options, int socket)
{
	// The script may change the current folder.
	g_autofree char *directory = g_canonicalize_filename(options->common.data, NULL);
	struct script script;
	struct error *err = script_start(options->script.path, options->arguments, true, &script);
	if (err)
		return err;
	if (!script_has_stopped(&script))
		send_message(socket, MESSAGE_BEGUN);
	bool is_recording = !script_has_stopped(&script) && receive_message(socket) == MESSAGE_BEGUN;
	err = is_recording ? follow(options, directory, &script, socket) : NULL;
	scoped(error) outcome = script_finish(&script, is_recording && !err);
	return err ? err : g_steal_pointer(&outcome);
}

// A grandchild, so that a program that takes over our process id does not find a child that it never made.
static struct error *start_follower(const struct options *options, int *ret)
{
	int sockets[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return error_from_errno("cannot start the script");
	scoped_fd theirs = sockets[1];
	*ret = sockets[0];
	fflush(NULL);
	pid_t child = fork();
	if (child) {
		if (child < 0)
			return error_from_errno("cannot start the script");
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
		return NULL;
	}
	close(sockets[0]);
	if (!fork()) {
		struct error *err = run_script(options, theirs);
		if (error_message(err))
			log_fatal(error_message(err));
		send_message(theirs, error_exit_status(err));
	}
	_exit(0);
}

static void announce_recording(void *socket)
{
	send_message(*(int *)socket, MESSAGE_BEGUN);
}

static int status_from(const struct options *options, int message)
{
	if (message >= 0)
		return message;
	log_note("%s ended its own process, or was killed", options->script.path);
	return 1;
}

struct error *record_with_script(const struct options *options, struct job *job, struct record_result *result)
{
	if (!options->script.path)
		return record_program(job, result);
	if (options->remote.host)
		return script_refuse_host();
	scoped_fd socket = -1;
	struct error *err = start_follower(options, &socket);
	if (err)
		return err;
	int message = receive_message(socket);
	if (message != MESSAGE_BEGUN) {
		log_note("the script has stopped, so nothing was recorded");
		return error_from_status(MAX(status_from(options, message), 1));
	}

	job->on_start = announce_recording;
	job->on_start_context = &socket;
	if ((err = record_program(job, result)))
		return err;
	int status = status_from(options, receive_message(socket));
	result->exit_status = status ? status : result->exit_status;
	return NULL;
}

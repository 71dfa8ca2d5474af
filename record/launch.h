// Starts the program, and stands between it and the signals that are sent to uftrace.
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "record/job.h"
#include "record/segment.h"

struct launch {
	pid_t pid;
	bool is_adopted;
	bool has_ended;
	bool has_status; // not with --keep-pid, where the program is not our child
	int status;
	struct rusage usage;
	int channel; // --keep-pid: to the process that will become the program
};

// For --keep-pid. Returns in a new process, which is to record. The calling process waits there for
// launch_start() and then becomes the program, or else ends with status 1.
struct error *launch_step_aside(const struct job *job, const char *path, const char *preload,
				struct launch *launch);
struct error *launch_start(const struct job *job, const char *path, const char *preload,
			   struct segment *segment, struct launch *launch);
// For a process that is running already. It gets none of our signals.
void launch_adopt(pid_t pid, struct segment *segment, struct launch *launch);
// Sets `has_ended` once the program has.
void launch_poll(struct launch *launch);

// How often the user has asked uftrace to stop, by Ctrl-C or a signal. Each is passed on to the program.
unsigned launch_stop_requests(void);
// Puts the signals back as they were.
void launch_finish(void);

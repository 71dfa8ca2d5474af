// For `record --host` and `recv`. The rows are in cmds/options/remote.c.
#pragma once

#include <glib.h>
#include <stdint.h>

struct remote_options {
	const char *host;
	uint32_t port;
	GPtrArray *addresses; // --listen
	GPtrArray *networks;  // --allow
	const char *command;  // --run-cmd
	uint64_t idle_timeout;
	uint64_t max_size;
};

// Names the new recording to --run-cmd, and so to any command of ours that it runs.
#define RECEIVED_VARIABLE "UFTRACE_DATA"

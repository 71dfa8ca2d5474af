// What `uftrace -p` and `uftrace snapshot` ask of a running recorder. It travels in a request of the shared
// memory, which only the recording's user can reach.
#pragma once

#include "abi/session.h"
#include "trace/filter_options.h"
#include "utils/error.h"

enum trace_change {
	TRACE_UNCHANGED,
	TRACE_TURN_ON,
	TRACE_TURN_OFF,
};

struct live_command {
	bool takes_snapshot;
	enum trace_change trace;
	struct filter_options filter; // the -F, -N, -C and -T items, the depth, the threshold and the syntax
	GPtrArray *patches;
	GPtrArray *events;
};

// `pid` is a traced process or its recorder. `*reply` is the recorder's notes, one a line, or the path of a
// snapshot.
struct error *live_command_send(uint32_t pid, const struct live_command *command, char **reply);
// The id of the process that is recording, or 0.
uint32_t live_recorder_of(uint32_t pid);
uint32_t session_recorder(const struct session *session);

// For the recorder.
struct live_command live_command_decode(const struct request *request);
void live_command_clear(struct live_command *command);

// All that a recording is asked to do, from whichever options.
#pragma once

#include "record/options.h"
#include "record/planner/details.h"
#include "record/remote/options.h"
#include "record/system/options.h"

struct job {
	const char *directory;
	char **program;      // and its arguments
	uint32_t pid;        // if not 0, the process to attach to, and `program` is not used
	char **command_line; // uftrace's own
	const struct record_options *options;
	struct filter_options filter;
	const struct value_options *values;
	const struct remote_options *remote;
	const struct system_options *system;
	enum demangle_mode demangle;
	const char *with_syms;
	bool source_lines;
	bool traces_python;
	bool is_temporary;               // for `live`: there is no next step to suggest
	void (*on_start)(void *context); // or NULL. Called once the directory can be read
	void *on_start_context;
	// For a reader that consumes the recording (WALK_CONSUME), or NULL: it returns once that reader is
	// not too far behind. With it, new threads take the task ids of ended ones.
	void (*wait_for_reader)(void *on_start_context);
};

#pragma once

#include "cmds/options.h"
#include "cmds/script/script.h"

// Gives the recording's calls and events to the script, until they end or it stops. `flags` are the walk's.
struct error *script_feed(struct script *script, struct trace *trace, const struct options *options,
			  const struct filter_options *filter, unsigned flags);

static inline struct error *script_refuse_host(void)
{
	return error_create(
		"-S needs the recording here, and --host keeps none; run `uftrace script` on the receiver");
}

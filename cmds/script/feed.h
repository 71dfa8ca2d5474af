#pragma once

#include "cmds/options.h"
#include "cmds/script/script.h"

// Gives the recording's calls and events to the script, until they end or it stops. `flags` are the walk's.
struct error *script_feed(struct script *script, struct trace *trace, const struct options *options,
			  const struct filter_options *filter, unsigned flags);

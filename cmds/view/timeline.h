// The timeline's tables: "threads", "slices", "values", the events, and each function's slowest slice.
#pragma once

#include "cmds/options.h"
#include "cmds/view/payload.h"
#include "trace/profile/profile.h"

// The profile has histograms, and its names are in the payload.
struct error *timeline_add(struct payload *payload, const struct options *options, struct trace *trace,
			   const struct profile *profile);

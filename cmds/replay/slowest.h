// replay --slowest FUNC[:N].
#pragma once

#include "cmds/options.h"

struct error *replay_slowest(const struct options *options, struct trace *trace, struct output *out);

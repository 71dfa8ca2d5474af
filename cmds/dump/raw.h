// dump without --format: the records themselves, task by task.
#pragma once

#include "cmds/options.h"

struct error *dump_raw(const struct options *options, struct trace *trace, struct output *out);

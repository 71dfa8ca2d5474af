// replay --flat: one numbered line for each record.
#pragma once

#include "trace/walk.h"
#include "utils/output.h"

void flat_print_walk(struct trace *trace, struct walk *walk, struct output *out);

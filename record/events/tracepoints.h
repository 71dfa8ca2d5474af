// The recorder's half of LTTng-UST tracepoints.
#pragma once

#include "record/planner/planner.h"

// Answers a REQUEST_TRACEPOINT. `bases` maps the process's module ids to where they are loaded.
bool tracepoint_answer(const struct planner *planner, GHashTable *bases, struct request *request);

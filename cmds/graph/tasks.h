#pragma once

#include "cmds/report/recordings.h"
#include "cmds/report/table.h"

// graph --task
struct error *graph_tasks(const struct options *options, const struct recordings *recordings,
			  const struct table *table);

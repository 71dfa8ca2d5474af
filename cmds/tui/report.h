// The pane with a row for each function. The profile must outlive it.
#pragma once

#include "cmds/tui/pane.h"
#include "trace/profile/ranking.h"

struct pane *report_pane_create(const struct trace *trace, const struct profile *profile,
				const struct field_list *fields, const struct ranking *ranking);
// NULL if there is no such function.
struct outline_row *report_pane_find(struct pane *pane, const char *name);

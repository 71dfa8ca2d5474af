// The page's tables that are not part of the timeline.
#pragma once

#include "cmds/report/recordings.h"
#include "cmds/view/payload.h"
#include "trace/profile/call_tree.h"

// "functions", and "histograms". `rows` are struct ranked_row; this has to give the payload its first names.
void tables_add_functions(struct payload *payload, const GArray *rows, bool is_diff);
// "tree", depth first. `other` may be NULL.
void tables_add_tree(struct payload *payload, const struct call_tree *base, const struct call_tree *other);
// "recording", "facts" and "notes".
void tables_add_facts(struct payload *payload, const struct options *options,
		      const struct recordings *recordings, const GPtrArray *caveats);

// Prints call trees, as text or as CSV or JSON rows.
#pragma once

#include "cmds/report/recordings.h"
#include "cmds/report/table.h"
#include "trace/profile/comparison.h"

struct graph_printer {
	const struct table *table;
	const struct recordings *recordings;
	struct record_shape shape;
	uint32_t levels; // to show; 0 for all
	size_t printed;  // rows
};

void graph_print_tree(struct graph_printer *printer, const struct call_tree *tree, uint32_t root);
void graph_print_comparison(struct graph_printer *printer, const struct tree_comparison *comparison);
// The paths from the program's root to these nodes, the last of them first.
void graph_print_backtraces(const struct graph_printer *printer, const struct call_tree *tree,
			    const GArray *nodes);

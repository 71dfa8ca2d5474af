// Panes that show a call tree, which must outlive them.
#pragma once

#include "cmds/tui/pane.h"
#include "trace/profile/call_tree.h"

struct graph_settings {
	const struct trace *trace;
	const struct call_tree *tree;
	uint32_t root;
	struct field_list fields;
	const struct field *key; // to sort siblings by; NULL for the order of their first calls
};

// It opens on the hot path.
struct pane *graph_pane_create(const struct graph_settings *settings);
// The callers and callees of a function; NULL if it was not called below the root.
struct pane *function_pane_create(const struct graph_settings *settings, const char *name);

// A recording as the TUI browses it: its panes, the way back through them, and the columns that they show.
// What a pane needs is read when it is first opened.
#pragma once

#include "cmds/report/recordings.h"
#include "cmds/tui/graph.h"

enum place {
	PLACE_GRAPH,
	PLACE_FUNCTION,
	PLACE_REPORT,
	PLACE_REPLAY,
	PLACE_INFO,
	PLACE_SESSIONS,
	PLACE_SOURCE,
	PLACE_HELP,
	PLACE_COUNT
};

struct browser {
	const struct options *options;
	struct recordings *recordings;
	struct trace *trace;
	GPtrArray *caveats;

	struct call_tree *tree;
	unsigned tree_flags;
	struct graph_settings graph;
	char *function; // of PLACE_FUNCTION

	struct profile *profile;
	unsigned profile_flags;
	struct field_list report_fields;
	struct ranking ranking;

	struct pane *panes[PLACE_COUNT];
	GArray *history; // of enum place; the last is shown
};

// Checks the options, and reads what the first pane needs. It does not use the screen.
struct error *browser_create(const struct options *options, struct browser **ret);
void browser_destroy(struct browser *browser);
DEFINE_SCOPED(browser, browser_destroy)

enum place browser_first_place(const struct browser *browser);
enum place browser_place(const struct browser *browser);
struct pane *browser_pane(const struct browser *browser);

// Makes the pane if there is none.
struct error *browser_prepare(struct browser *browser, enum place place);
struct error *browser_go(struct browser *browser, enum place place);
void browser_go_back(struct browser *browser);
void browser_show(struct browser *browser, enum place place, struct pane *pane); // takes the pane

struct error *browser_show_function(struct browser *browser, const char *name);
struct error *browser_choose_session(struct browser *browser, size_t index);
// After a change to the fields or the sort key of the pane that is shown.
struct error *browser_rebuild(struct browser *browser);

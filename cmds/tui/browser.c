#include "cmds/tui/browser.h"

#include "cmds/tui/replay.h"
#include "cmds/tui/report.h"
#include "cmds/tui/text.h"

#define REPORT_FIELDS "total,self,total-max,call"
#define MAX_HISTORY 100

static const char *const help[] = {
	"Moving",
	"  Up Down k j       a line",
	"  PgUp PgDn         a page",
	"  Home End          to the first, the last line",
	"  Left Right        scroll long names",
	"  z                 centre the line",
	"  n p               to the next, the previous sibling",
	"  u l               to the parent, the slowest child",
	"  :                 in the replay: to a time, such as 12.5ms",
	"",
	"Folding",
	"  Enter             fold or unfold; in a list, choose",
	"  c e               fold, unfold one level",
	"  C E               fold, unfold all levels",
	"",
	"Views",
	"  G g               the whole graph; this function's callers and callees",
	"  R r               the report; the report at this function",
	"  T t               the replay; the replay at this function's slowest call",
	"  O o               this function's source in $EDITOR; in place",
	"  I S               information; the list of sessions",
	"  Backspace         back to the previous view",
	"  s f               sort by the next column; choose the columns",
	"",
	"Searching",
	"  /                 for a part of a name, in any case",
	"  > N  < P          the next, the previous match",
	"  Esc               end the search",
	"",
	"  v  h ?  q         debug line; this help; quit",
};

static void note_caveats(struct browser *browser, const struct profile_totals *totals)
{
	g_ptr_array_set_size(browser->caveats, 0);
	recordings_list_caveats(browser->recordings, SIDE_BASE, totals, browser->caveats);
}

static void drop_pane(struct browser *browser, enum place place)
{
	g_clear_pointer(&browser->panes[place], pane_destroy);
}

static struct error *read_tree(struct browser *browser)
{
	unsigned flags =
		browser->recordings->stats_flags | fields_needs(&browser->graph.fields) | browser->tree_flags;
	if (browser->tree && flags == browser->tree_flags)
		return NULL;
	struct call_tree *tree = NULL;
	struct error *err = call_tree_collect(browser->trace, &browser->options->filter, flags, &tree);
	if (err)
		return err;
	uint32_t root = call_tree_first_root(tree);
	for (uint32_t id = root; browser->tree && id != NO_NODE; id = tree->nodes[id].next_sibling)
		root = tree->nodes[id].session == browser->tree->nodes[browser->graph.root].session ? id
												    : root;
	drop_pane(browser, PLACE_GRAPH);
	drop_pane(browser, PLACE_FUNCTION);
	call_tree_destroy(browser->tree);
	browser->graph.tree = browser->tree = tree;
	browser->graph.root = root;
	browser->tree_flags = flags;
	note_caveats(browser, &tree->totals);
	return NULL;
}

// The spread says when each function's slowest call began.
static struct error *read_profile(struct browser *browser)
{
	unsigned flags = browser->recordings->stats_flags | STATS_SPREAD | browser->profile_flags |
			 fields_needs(&browser->report_fields) | fields_needs(&browser->ranking.keys);
	if (browser->profile && flags == browser->profile_flags)
		return NULL;
	struct profile *profile = NULL;
	struct error *err = profile_collect(browser->trace, &browser->options->filter, flags, &profile);
	if (err)
		return err;
	drop_pane(browser, PLACE_REPORT);
	profile_destroy(browser->profile);
	browser->profile = profile;
	browser->profile_flags = flags;
	note_caveats(browser, &profile->totals);
	return NULL;
}

// -f is for the pane that opens first.
static struct error *choose_columns(struct browser *browser)
{
	const struct options *options = browser->options;
	bool is_report = options->view.opens_report;
	struct field_view view = report_view;
	view.defaults = REPORT_FIELDS;
	struct error *err =
		fields_select(&view, is_report ? options->common.fields : NULL, &browser->report_fields);
	if (err || (err = fields_select(&graph_view, is_report ? NULL : options->common.fields,
					&browser->graph.fields)))
		return err;
	browser->graph.key = graph_view.fields[0];
	browser->ranking.keys = (struct field_list){ { report_view.fields[0] }, 1 };
	return fields_find_keys(&report_view, options->report.sort_keys, &browser->ranking.keys);
}

struct error *browser_create(const struct options *options, struct browser **ret)
{
	scoped(browser) browser = g_new(struct browser, 1);
	*browser = (struct browser){ .options = options,
				     .caveats = g_ptr_array_new_with_free_func(g_free),
				     .history = g_array_new(FALSE, FALSE, sizeof(enum place)) };
	struct error *err = choose_columns(browser);
	if (err || (err = recordings_open(options, &browser->recordings)))
		return err;
	browser->graph.trace = browser->trace = browser->recordings->traces[SIDE_BASE];
	if ((err = options->view.opens_report ? read_profile(browser) : read_tree(browser)))
		return err;
	*ret = g_steal_pointer(&browser);
	return NULL;
}

void browser_destroy(struct browser *browser)
{
	if (!browser)
		return;
	for (int place = 0; place < PLACE_COUNT; place++)
		drop_pane(browser, place);
	call_tree_destroy(browser->tree);
	profile_destroy(browser->profile);
	recordings_destroy(browser->recordings);
	g_ptr_array_unref(browser->caveats);
	g_array_unref(browser->history);
	g_free(browser->function);
	g_free(browser);
}

enum place browser_first_place(const struct browser *browser)
{
	if (!browser->tree)
		return PLACE_REPORT;
	uint32_t root = browser->graph.root;
	return root != NO_NODE && browser->tree->nodes[root].next_sibling != NO_NODE ? PLACE_SESSIONS
										     : PLACE_GRAPH;
}

enum place browser_place(const struct browser *browser)
{
	return g_array_index(browser->history, enum place, browser->history->len - 1);
}

struct pane *browser_pane(const struct browser *browser)
{
	return browser->panes[browser_place(browser)];
}

static struct pane *list_sessions(const struct browser *browser)
{
	GPtrArray *lines = g_ptr_array_new();
	const struct call_node *nodes = browser->tree->nodes;
	for (uint32_t id = call_tree_first_root(browser->tree); id != NO_NODE; id = nodes[id].next_sibling) {
		const struct trace_session *session = trace_session(browser->trace, nodes[id].session);
		g_autofree char *time = duration_text(stats_total(&nodes[id].stats));
		g_ptr_array_add(lines, g_strdup_printf("%10s  pid %-7u  %s", time, session->pid,
						       session->executable));
	}
	return text_pane_create(g_strdup("sessions: Enter shows the graph of one"), lines);
}

static struct pane *list_keys(void)
{
	GPtrArray *lines = g_ptr_array_new();
	for (size_t i = 0; i < G_N_ELEMENTS(help); i++)
		g_ptr_array_add(lines, g_strdup(help[i]));
	return text_pane_create(g_strdup("keys"), lines);
}

// In the session that is chosen, or else in the first that calls it.
static struct pane *graph_function(const struct browser *browser, const char *name)
{
	struct graph_settings settings = browser->graph;
	struct pane *pane = function_pane_create(&settings, name);
	for (settings.root = call_tree_first_root(browser->tree); !pane && settings.root != NO_NODE;
	     settings.root = browser->tree->nodes[settings.root].next_sibling)
		pane = function_pane_create(&settings, name);
	return pane;
}

struct error *browser_prepare(struct browser *browser, enum place place)
{
	struct pane **pane = &browser->panes[place];
	if (*pane)
		return NULL;
	pane_say_busy();
	struct error *err = NULL;
	if (place == PLACE_GRAPH && !(err = read_tree(browser)))
		*pane = graph_pane_create(&browser->graph);
	else if (place == PLACE_FUNCTION && !(err = read_tree(browser)))
		*pane = graph_function(browser, browser->function);
	else if (place == PLACE_SESSIONS && !(err = read_tree(browser)))
		*pane = list_sessions(browser);
	else if (place == PLACE_REPORT && !(err = read_profile(browser)))
		*pane = report_pane_create(browser->trace, browser->profile, &browser->report_fields,
					   &browser->ranking);
	else if (place == PLACE_REPLAY)
		err = replay_pane_create(browser->options, browser->trace, pane);
	else if (place == PLACE_INFO)
		*pane = info_pane_create(browser->trace, browser->caveats);
	else if (place == PLACE_HELP)
		*pane = list_keys();
	return err || *pane ? err : error_create("that is not a function");
}

struct error *browser_go(struct browser *browser, enum place place)
{
	struct error *err = browser_prepare(browser, place);
	if (!err && (!browser->history->len || browser_place(browser) != place))
		g_array_append_val(browser->history, place);
	if (browser->history->len > MAX_HISTORY)
		g_array_remove_index(browser->history, 0);
	return err;
}

void browser_go_back(struct browser *browser)
{
	GArray *history = browser->history;
	if (history->len < 2)
		return;
	scoped(error) err = browser_prepare(browser, g_array_index(history, enum place, history->len - 2));
	if (!err)
		g_array_set_size(history, history->len - 1);
}

void browser_show(struct browser *browser, enum place place, struct pane *pane)
{
	drop_pane(browser, place);
	browser->panes[place] = pane;
	error_destroy(browser_go(browser, place));
}

struct error *browser_show_function(struct browser *browser, const char *name)
{
	g_autofree char *copy = g_strdup(name);
	pane_say_busy();
	struct error *err = read_tree(browser);
	struct pane *pane = err ? NULL : graph_function(browser, copy);
	if (!pane)
		return err ? err : error_create("%s is not a function", copy);
	g_free(browser->function);
	browser->function = g_steal_pointer(&copy);
	browser_show(browser, PLACE_FUNCTION, pane);
	return NULL;
}

struct error *browser_choose_session(struct browser *browser, size_t index)
{
	browser->graph.root = call_tree_first_root(browser->tree);
	while (index--)
		browser->graph.root = browser->tree->nodes[browser->graph.root].next_sibling;
	drop_pane(browser, PLACE_GRAPH);
	return browser_go(browser, PLACE_GRAPH);
}

struct error *browser_rebuild(struct browser *browser)
{
	if (browser_place(browser) == PLACE_REPORT) {
		drop_pane(browser, PLACE_REPORT);
	} else {
		drop_pane(browser, PLACE_GRAPH);
		drop_pane(browser, PLACE_FUNCTION);
	}
	return browser_prepare(browser, browser_place(browser));
}

// The keys that act on more than one pane.

#include "cmds/tui/browser.h"
#include "cmds/tui/replay.h"
#include "cmds/tui/report.h"
#include "cmds/tui/text.h"
#include "trace/callsite.h"

static struct error *function_at_cursor(const struct browser *browser, struct subject *ret)
{
	*ret = pane_subject(browser_pane(browser));
	return ret->trace ? NULL : error_create("there is no function on this line");
}

static struct error *find_in_report(struct browser *browser, struct outline_row **ret)
{
	struct subject subject;
	struct error *err = function_at_cursor(browser, &subject);
	if (err || (err = browser_prepare(browser, PLACE_REPORT)))
		return err;
	*ret = report_pane_find(browser->panes[PLACE_REPORT], subject.name);
	pane_go_to(browser->panes[PLACE_REPORT], *ret);
	return *ret ? NULL : error_create("%s is not a function", subject.name);
}

static struct error *show_in_report(struct browser *browser)
{
	struct outline_row *row = NULL;
	struct error *err = find_in_report(browser, &row);
	return err ? err : browser_go(browser, PLACE_REPORT);
}

static struct error *show_slowest_call(struct browser *browser)
{
	struct outline_row *row = NULL;
	struct error *err = find_in_report(browser, &row);
	if (err)
		return err;
	struct subject subject = pane_subject(browser->panes[PLACE_REPORT]);
	const struct call_spread *spread = subject.stats->spread;
	if (!spread)
		return error_create("no call of %s was timed", subject.name);
	if ((err = browser_prepare(browser, PLACE_REPLAY)) ||
	    (err = replay_pane_show_call(browser->panes[PLACE_REPLAY], subject.name,
					 spread->total.max_start)))
		return err;
	return browser_go(browser, PLACE_REPLAY);
}

static struct error *show_callers(struct browser *browser)
{
	struct subject subject;
	struct error *err = function_at_cursor(browser, &subject);
	return err ? err : browser_show_function(browser, subject.name);
}

static struct error *show_replay(struct browser *browser)
{
	struct error *err = browser_go(browser, PLACE_REPLAY);
	if (!err)
		replay_pane_open(browser_pane(browser));
	return err;
}

static struct error *seek(struct browser *browser)
{
	g_autofree char *time = screen_prompt("go to time: ");
	if (!time || !*g_strstrip(time))
		return NULL;
	struct error *err = browser_go(browser, PLACE_REPLAY);
	return err ? err : replay_pane_seek(browser_pane(browser), time);
}

// The path is absolute, so it cannot pass for an option.
static struct error *edit(const char *editor, const char *path, uint32_t line)
{
	g_autofree char *quoted = g_shell_quote(path);
	g_autofree char *text = g_strdup_printf("%s +%u %s", editor, line, quoted);
	g_auto(GStrv) command = NULL;
	if (!g_shell_parse_argv(text, NULL, &command, NULL))
		return error_create("EDITOR has an unclosed quote");
	return screen_run(command);
}

static struct error *show_source(struct browser *browser, const char *editor)
{
	struct subject subject;
	struct error *err = function_at_cursor(browser, &subject);
	if (err)
		return err;
	uint32_t line = 0;
	g_autofree char *path = trace_find_definition(browser->trace, subject.function, &line);
	if (!path)
		return error_create("no source line for %s; build it with -g", subject.name);
	if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
		return error_create("cannot find %s; start from the top of the sources", path);
	if (editor && *editor)
		return edit(editor, path, line);
	struct pane *pane = NULL;
	if (!(err = source_pane_create(path, line, &pane)))
		browser_show(browser, PLACE_SOURCE, pane);
	return err;
}

static size_t index_of(const struct field_list *list, const struct field *field)
{
	size_t index = 0;
	while (index < list->count && list->fields[index] != field)
		index++;
	return index;
}

// After the last column comes NULL: the name in a report, the order of the first calls in a graph.
static const struct field *next_key(const struct field_list *list, const struct field *key)
{
	size_t index = index_of(list, key), next = index < list->count ? index + 1 : 0;
	return next < list->count ? list->fields[next] : NULL;
}

static void sort_by_next_column(struct browser *browser)
{
	struct field_list *keys = &browser->ranking.keys;
	if (browser_place(browser) == PLACE_REPORT) {
		*keys = (struct field_list){ { next_key(&browser->report_fields, keys->fields[0]) }, 1 };
		return;
	}
	const struct field *key = browser->graph.key = next_key(&browser->graph.fields, browser->graph.key);
	pane_say("sorted by %s", key ? key->name : "first call");
}

static struct pane *list_fields(const struct field_view *view, const struct field_list *chosen)
{
	GPtrArray *lines = g_ptr_array_new();
	for (const struct field *const *field = view->fields; *field; field++)
		g_ptr_array_add(lines, g_strdup_printf("[%c] %-13s %s",
						       index_of(chosen, *field) < chosen->count ? 'x' : ' ',
						       (*field)->name, (*field)->help));
	return text_pane_create(g_strdup("fields: Space switches one, Enter is done"), lines);
}

static void choose_fields(const struct field_view *view, struct field_list *chosen)
{
	scoped(pane) menu = list_fields(view, chosen);
	const struct outline_row *rows = menu->outline.root.children;
	for (;;) {
		pane_draw(menu);
		int key = screen_read_key(true);
		char *mark = (char *)menu->cursor->item + 1;
		if (key == ' ')
			*mark = *mark == ' ' ? 'x' : ' ';
		else if (!pane_handle_key(menu, key))
			break;
	}
	chosen->count = 0;
	for (size_t i = 0; view->fields[i]; i++) {
		if (((const char *)rows[i].item)[1] == 'x')
			chosen->fields[chosen->count++] = view->fields[i];
	}
}

// A failure leaves no pane to show, so it ends the command.
static struct error *change_columns(struct browser *browser, int key)
{
	enum place place = browser_place(browser);
	if (place != PLACE_REPORT && place != PLACE_GRAPH && place != PLACE_FUNCTION) {
		pane_say("only the graph and the report have columns to choose");
		return NULL;
	}
	if (key == 's')
		sort_by_next_column(browser);
	else if (place == PLACE_REPORT)
		choose_fields(&report_view, &browser->report_fields);
	else
		choose_fields(&graph_view, &browser->graph.fields);
	return browser_rebuild(browser);
}

static struct error *handle_key(struct browser *browser, int key)
{
	enum place place = browser_place(browser);
	switch (key) {
	case KEY_IS_ENTER:
		if (place == PLACE_SESSIONS)
			return browser_choose_session(browser, text_pane_index(browser_pane(browser)));
		return place == PLACE_REPORT ? show_slowest_call(browser) : NULL;
	case 'G':
		return browser_go(browser, PLACE_GRAPH);
	case 'g':
		return show_callers(browser);
	case 'R':
		return browser_go(browser, PLACE_REPORT);
	case 'r':
		return show_in_report(browser);
	case 'T':
		return show_replay(browser);
	case 't':
		return show_slowest_call(browser);
	case ':':
		return seek(browser);
	case 'I':
		return browser_go(browser, PLACE_INFO);
	case 'S':
		return browser_go(browser, PLACE_SESSIONS);
	case 'O':
	case 'o':
		return show_source(browser, key == 'O' ? g_getenv("EDITOR") : NULL);
	case 'h':
	case '?':
		return browser_go(browser, PLACE_HELP);
	case 'q':
	case KEY_IS_ESCAPE:
	case KEY_IS_BACKSPACE:
		if (key == KEY_IS_BACKSPACE || place == PLACE_HELP || place == PLACE_SOURCE)
			browser_go_back(browser);
		return NULL;
	default:
		return NULL;
	}
}

static struct error *browse(struct browser *browser)
{
	struct error *err = browser_go(browser, browser_first_place(browser));
	if (browser->caveats->len)
		pane_say("%s", (const char *)browser->caveats->pdata[0]);
	while (!err) {
		pane_draw(browser_pane(browser));
		int key = screen_read_key(true);
		enum place place = browser_place(browser);
		if (key == KEY_IS_HANGUP || (key == 'q' && place != PLACE_HELP && place != PLACE_SOURCE))
			break;
		if (pane_handle_key(browser_pane(browser), key))
			continue;
		if (key == 's' || key == 'f') {
			err = change_columns(browser, key);
			continue;
		}
		scoped(error) refusal = handle_key(browser, key);
		if (refusal)
			pane_say("%s", error_message(refusal));
	}
	return err;
}

struct error *command_tui(struct options *options)
{
	if (!screen_is_available())
		return error_create(
			"tui needs a terminal; graph, report and replay print to a file or a pipe");
	scoped(browser) browser = NULL;
	struct error *err = browser_create(options, &browser);
	if (err || (err = screen_open(options->common.color)))
		return err;
	err = browse(browser);
	pane_forget();
	screen_close();
	return err;
}

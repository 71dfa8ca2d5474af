#include "cmds/top/display.h"

#include "cmds/tui/text.h"

#define OUTPUT_SHOWN 65536 // bytes

struct display {
	struct feed *feed;
	struct top_table *table;
	struct pane *pane;
	bool shows_whole_run;
	bool shows_output;
	bool is_paused;
};

// It has its own text, so that it outlasts the interval.
struct line {
	const char *name;
	bool is_counted;
	char *cells[];
};

struct table_pane {
	struct pane pane;
	const struct top_table *table;
};

static void draw_cells(const struct pane *pane, const struct outline_row *row, struct pen *pen)
{
	const struct line *line = row ? row->item : NULL;
	for (const struct top_column *column = top_columns; column->title; column++) {
		bool is_key = top_table_is_sorted_by(((const struct table_pane *)pane)->table, column);
		if (line)
			pen_cell(pen, is_key ? INK_STRONG : INK_PLAIN, TOP_CELL_WIDTH,
				 line->cells[column - top_columns]);
		else
			pen_cell(pen, is_key ? INK_MATCH : INK_PLAIN, TOP_CELL_WIDTH, column->title);
	}
}

static void draw_label(const struct pane *pane G_GNUC_UNUSED, const struct outline_row *row, struct pen *pen)
{
	const struct line *line = row->item;
	pen_name(pen, INK_PLAIN, line->name);
	pen_text(pen, INK_FAINT, line->is_counted ? " (counted)" : "");
}

static struct subject subject_of(const struct pane *pane G_GNUC_UNUSED, const struct outline_row *row)
{
	return (struct subject){ .name = ((const struct line *)row->item)->name };
}

static const struct pane_type table_type = {
	.label_title = "Function",
	.hints = "s sort  a all  Space pause  o output  q quit",
	.cells = draw_cells,
	.label = draw_label,
	.subject = subject_of,
};

static struct line *make_line(struct outline *outline, const struct subject *subject, uint64_t period)
{
	size_t count = 0;
	while (top_columns[count].title)
		count++;
	struct line *line = outline_keep(outline, g_malloc(sizeof(*line) + count * sizeof(char *)));
	*line = (struct line){ subject->name, subject->stats->counted };
	for (size_t i = 0; i < count; i++)
		line->cells[i] = outline_keep(outline, top_cell(&top_columns[i], subject, period));
	return line;
}

static struct pane *make_table_pane(const struct display *display)
{
	const struct top_table *table = display->table;
	const struct period *period = display->shows_whole_run ? &table->whole : &table->latest;
	struct table_pane *pane = pane_create(&table_type, sizeof(*pane), top_summary(table, period));
	pane->table = table;
	g_autoptr(GArray) ranked = top_table_rows(table, feed_trace(display->feed), period);
	struct outline *outline = &pane->pane.outline;
	struct outline_row *rows = outline_add_children(outline, &outline->root, ranked->len);
	for (size_t i = 0; i < ranked->len; i++)
		rows[i].item = make_line(outline, row_subject(&g_array_index(ranked, struct ranked_row, i)),
					 period->duration);
	return &pane->pane;
}

static struct pane *make_output_pane(const struct display *display)
{
	const GString *output = feed_output(display->feed);
	size_t size = MIN(output->len, OUTPUT_SHOWN);
	GPtrArray *lines = g_ptr_array_new();
	text_add_lines(lines, output->str + output->len - size, size);
	return text_pane_create(g_strdup("the program's output"), lines);
}

static struct outline_row *same_place(const struct pane *old, const struct outline_row *row, struct pane *new)
{
	const struct outline_row *root = &new->outline.root;
	return row && root->child_count
		       ? &root->children[MIN(row - old->outline.root.children, root->child_count - 1)]
		       : NULL;
}

static void rebuild(struct display *display, bool keeps_place)
{
	scoped(pane) old = display->pane;
	struct pane *pane = display->pane =
		display->shows_output ? make_output_pane(display) : make_table_pane(display);
	bool is_at_end = !keeps_place || !old->cursor || !outline_sibling(old->cursor, 1);
	if (display->shows_output && is_at_end) {
		pane_go_to_end(pane);
	} else if (keeps_place) {
		pane->cursor = same_place(old, old->cursor, pane);
		pane->top = same_place(old, old->top, pane);
	}
	pane->scroll = keeps_place ? old->scroll : 0;
}

struct error *display_create(const struct options *options, struct feed *feed, struct top_table *table,
			     struct display **ret)
{
	struct display *display = *ret = g_new(struct display, 1);
	*display = (struct display){ .feed = feed, .table = table };
	rebuild(display, false);
	return screen_open(options->common.color);
}

void display_destroy(struct display *display)
{
	if (!display)
		return;
	pane_forget();
	screen_close();
	pane_destroy(display->pane);
	g_free(display);
}

static void handle_key(struct display *display, int key)
{
	if (key == 'q') {
		feed_stop(display->feed);
	} else if (key == ' ') {
		display->is_paused = !display->is_paused;
	} else if (key == 'o' || (key == KEY_IS_BACKSPACE && display->shows_output)) {
		display->shows_output = !display->shows_output;
		rebuild(display, false);
	} else if (key == 's' || key == 'a') {
		if (key == 's')
			top_table_sort_by_next(display->table);
		else
			display->shows_whole_run = !display->shows_whole_run;
		display->shows_output = false;
		rebuild(display, false);
	} else if (key == '?' || key == 'h') {
		pane_say("%s  / search", table_type.hints);
	}
}

void display_update(struct display *display, bool table_has_changed)
{
	if (table_has_changed && !display->is_paused)
		rebuild(display, true);
	for (int key; (key = screen_read_key(false)) != KEY_IS_NONE && key != KEY_IS_HANGUP;) {
		if (!pane_handle_key(display->pane, key))
			handle_key(display, key);
	}
	if (feed_is_stopping(display->feed))
		pane_say("stopping; if the program does not end, q again leaves it running");
	else if (display->is_paused)
		pane_say("paused; Space goes on");
	pane_draw(display->pane);
}

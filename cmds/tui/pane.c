#include "cmds/tui/pane.h"

#include "cmds/report/table.h"

#define MIN_LABEL_WIDTH 24
#define INDENT 2
#define SCROLL_STEP 8
#define MAX_UNFOLDED 1000000
#define MAX_UNFOLDING_US 1000000

static char *query, *message;
static bool shows_debug;

void *pane_create(const struct pane_type *type, size_t size, char *title)
{
	struct pane *pane = g_malloc0(size);
	outline_init(&pane->outline, type->load);
	pane->type = type;
	pane->title = title;
	return pane;
}

void pane_destroy(struct pane *pane)
{
	if (!pane)
		return;
	if (pane->type->clear)
		pane->type->clear(pane);
	outline_clear(&pane->outline);
	g_free(pane->title);
	g_free(pane);
}

bool pane_matches(const char *name)
{
	return query && name && strcasestr(name, query);
}

void pane_say(const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_free(message);
	message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
}

void pane_say_busy(void)
{
	struct pen pen = pen_start(screen_height() - 1, true);
	pen_text(&pen, INK_STRONG, " reading...");
	screen_show();
	// The reader may report damage on stderr.
	screen_repaint();
}

void pane_forget(void)
{
	g_clear_pointer(&query, g_free);
	g_clear_pointer(&message, g_free);
}

void pen_name(struct pen *pen, enum ink ink, const char *name)
{
	pen_text(pen, pane_matches(name) ? INK_MATCH : ink, name);
}

static enum ink ink_of_duration(uint64_t ns)
{
	return ns >= NS_PER_SECOND ? INK_VERY_SLOW : ns >= NS_PER_MS ? INK_SLOW : INK_PLAIN;
}

void pen_duration(struct pen *pen, uint64_t ns)
{
	char text[2 * PUT_MAX];
	*put_duration(text, MARKUP_PLAIN, ns) = '\0';
	pen_cell(pen, ink_of_duration(ns), DURATION_WIDTH, text);
}

void pen_share(struct pen *pen, double share)
{
	g_autofree char *text = g_strdup_printf(share < 10 ? "%.1f%%" : "%.0f%%", 100 * share);
	pen_cell(pen, share >= 0.1 ? INK_STRONG : share >= 0.01 ? INK_PLAIN : INK_FAINT, SHARE_WIDTH, text);
}

void pen_fields(struct pen *pen, const struct field_list *fields, const struct subject *subject,
		const struct field *key)
{
	for (size_t i = 0; i < fields->count; i++) {
		const struct field *field = fields->fields[i];
		int width = cell_width(&(struct table){ 0 }, field);
		if (!subject) {
			pen_cell(pen, field == key ? INK_MATCH : INK_PLAIN, width, field->title);
		} else if (field->kind == FIELD_DURATION) {
			pen_duration(pen, field->get(subject));
		} else if (field->kind == FIELD_CPUS) {
			g_autofree char *text = field_cpu_text(field, subject);
			pen_cell(pen, INK_PLAIN, width, text);
		} else {
			char text[2 * PUT_MAX];
			*put_field_value(text, MARKUP_PLAIN, field, field->get(subject)) = '\0';
			pen_cell(pen, INK_PLAIN, width, text);
		}
	}
}

static int page_size(void)
{
	return MAX(screen_height() - 2, 1);
}

static struct outline_row *row_after(struct outline_row *row, int count)
{
	for (struct outline_row *next; count && (next = outline_next_shown(row, count > 0 ? 1 : -1));
	     count -= count > 0 ? 1 : -1)
		row = next;
	return row;
}

// How many rows after `from` the other is shown, or -1 if that is not under `limit`.
static int distance(struct outline_row *from, const struct outline_row *to, int limit)
{
	for (int count = 0; from && count < limit; count++, from = outline_next_shown(from, 1)) {
		if (from == to)
			return count;
	}
	return -1;
}

void pane_center(struct pane *pane)
{
	pane->top = pane->cursor ? row_after(pane->cursor, -page_size() / 2) : NULL;
}

// A near cursor is scrolled to, and a far one centred.
static void keep_cursor_in_view(struct pane *pane)
{
	if (!pane->cursor)
		pane->cursor = outline_next_shown(&pane->outline.root, 1);
	if (!pane->top)
		pane->top = outline_next_shown(&pane->outline.root, 1);
	if (!pane->cursor)
		return;
	for (struct outline_row *row = pane->top; row->parent; row = row->parent)
		pane->top = row->parent->is_open ? pane->top : row->parent;

	int page = page_size(), below = distance(pane->top, pane->cursor, page + 1);
	if (below == page)
		pane->top = row_after(pane->top, 1);
	else if (below < 0 && outline_next_shown(pane->cursor, 1) == pane->top)
		pane->top = pane->cursor;
	else if (below < 0)
		pane_center(pane);
}

// Draws the levels below `hidden`.
static void draw_branches(struct pen *pen, struct outline_row *row, uint32_t hidden)
{
	g_autoptr(GString) lines = g_string_new(NULL);
	uint32_t deepest = hidden + 1 + (pen->limit + pen->skip) / INDENT;
	for (struct outline_row *at = row; at->depth > hidden + 1; at = at->parent) {
		bool goes_on = outline_sibling(at, 1);
		if (at->depth <= deepest)
			g_string_prepend(lines, at == row ? (goes_on ? "├─" : "└─") : goes_on ? "│ " : "  ");
	}
	pen_text(pen, INK_FAINT, lines->str);
	if (row->depth <= hidden)
		pen_text(pen, INK_FAINT, "< ");
	if (row->can_open)
		pen_text(pen, row->is_open ? INK_FAINT : INK_ACCENT, row->is_open ? "▾ " : "▸ ");
	else
		pen_text(pen, INK_FAINT, row->depth > hidden + 1 ? "─ " : "  ");
}

static struct pen start_row(const struct pane *pane, const struct outline_row *row, int y)
{
	struct pen pen = pen_start(y, !row || row == pane->cursor);
	pen.x = 1;
	pen.limit -= MIN(MIN_LABEL_WIDTH, pen.limit / 2);
	if (pane->type->cells)
		pane->type->cells(pane, row, &pen);
	pen.limit = screen_width();
	return pen;
}

// Outer levels move out of sight, several at a time, to leave the cursor's name half of the room.
static uint32_t hidden_levels(const struct pane *pane, int room)
{
	uint32_t shown = MAX(room / 2 / INDENT, 2), step = shown / 2;
	uint32_t depth = pane->cursor ? pane->cursor->depth : 0;
	return depth > shown ? (depth - shown + step - 1) / step * step : 0;
}

static void draw_status(const struct pane *pane)
{
	struct pen pen = pen_start(screen_height() - 1, true);
	pen_printf(&pen, INK_STRONG, " %s  ", message ? message : pane->title);
	if (message)
		return;
	if (shows_debug && pane->cursor)
		pen_printf(&pen, INK_PLAIN, "depth %u, child %td of %u, %u children, screen %dx%d  ",
			   pane->cursor->depth, pane->cursor - pane->cursor->parent->children + 1,
			   pane->cursor->parent->child_count, pane->cursor->child_count, screen_width(),
			   screen_height());
	if (query)
		pen_printf(&pen, INK_PLAIN, "/%s (< >)  ", query);
	const char *hints = pane->type->hints ? pane->type->hints : "";
	pen.x = MAX(pen.x, pen.limit - (int)strlen(hints) - 1);
	pen_text(&pen, INK_PLAIN, hints);
}

void pane_draw(struct pane *pane)
{
	keep_cursor_in_view(pane);
	struct pen heading = start_row(pane, NULL, 0);
	uint32_t hidden = hidden_levels(pane, heading.limit - heading.x);
	pen_text(&heading, INK_PLAIN, pane->type->label_title ? pane->type->label_title : pane->title);

	struct outline_row *row = pane->top;
	for (int y = 1; y <= page_size(); y++) {
		if (!row) {
			pen_start(y, false);
			continue;
		}
		struct pen pen = start_row(pane, row, y);
		pen.skip = pane->scroll;
		if (pane->type->is_tree)
			draw_branches(&pen, row, hidden);
		pane->type->label(pane, row, &pen);
		row = outline_next_shown(row, 1);
	}
	draw_status(pane);
	screen_show();
}

void pane_go_to(struct pane *pane, struct outline_row *row)
{
	if (!row)
		return;
	outline_reveal(row);
	pane->cursor = row;
}

void pane_go_to_end(struct pane *pane)
{
	pane->cursor = outline_next_shown(&pane->outline.root, -1);
	pane->top = pane->cursor ? row_after(pane->cursor, 1 - page_size()) : NULL;
}

struct subject pane_subject(const struct pane *pane)
{
	return pane->cursor && pane->type->subject ? pane->type->subject(pane, pane->cursor)
						   : (struct subject){ 0 };
}

bool pane_unfold_all(struct pane *pane, struct outline_row *row, size_t limit)
{
	gint64 deadline = g_get_monotonic_time() + MAX_UNFOLDING_US;
	uint32_t depth = row->depth;
	for (size_t count = 0; row && (!count || row->depth > depth); row = outline_next_shown(row, 1)) {
		if (++count > limit || (!row->is_loaded && g_get_monotonic_time() > deadline))
			return false;
		outline_open(&pane->outline, row);
	}
	return true;
}

// Innermost first, because a folded row hides its children from the walk.
static void fold_all(struct outline_row *top)
{
	for (struct outline_row *row = top;;) {
		while (row->child_count)
			row = row->children;
		while (row != top && !outline_sibling(row, 1)) {
			row = row->parent;
			row->is_open = false;
		}
		if (row == top)
			return;
		row++;
	}
}

static struct outline_row *find_match(struct pane *pane, int step)
{
	if (pane->type->find)
		return pane->type->find(pane, step);
	struct outline *outline = &pane->outline;
	struct outline_row *row = pane->cursor;
	do {
		row = outline_next(outline, row, step);
		row = row ? row : outline_next(outline, &outline->root, step);
		if (pane->type->subject && pane_matches(pane->type->subject(pane, row).name))
			return row;
	} while (row != pane->cursor);
	return NULL;
}

static void search(struct pane *pane, int step)
{
	struct outline_row *row = query ? find_match(pane, step) : NULL;
	pane_go_to(pane, row);
	if (!query)
		pane_say("press / to search");
	else if (!row)
		pane_say("no %smatch for '%s'", pane->type->find ? "further " : "", query);
}

static void ask_for_search(struct pane *pane)
{
	g_autofree char *text = screen_prompt("search: ");
	if (!text)
		return;
	if (*g_strstrip(text)) {
		g_free(query);
		query = g_steal_pointer(&text);
	}
	search(pane, 1);
}

static void turn_page(struct pane *pane, int step)
{
	struct outline_row *top = row_after(pane->top, step * page_size());
	if (step < 0 || distance(pane->top, top, page_size() + 1) == page_size())
		pane->top = top;
	pane->cursor = row_after(pane->cursor, step * page_size());
}

static bool handle_move(struct pane *pane, int key)
{
	struct outline_row *cursor = pane->cursor;
	if (key == KEY_IS_UP || key == 'k' || key == KEY_IS_DOWN || key == 'j') {
		pane_go_to(pane, outline_next_shown(cursor, key == KEY_IS_UP || key == 'k' ? -1 : 1));
	} else if (key == KEY_IS_PAGE_UP || key == KEY_IS_PAGE_DOWN) {
		turn_page(pane, key == KEY_IS_PAGE_UP ? -1 : 1);
	} else if (key == KEY_IS_HOME) {
		pane->cursor = pane->top = NULL;
	} else if (key == KEY_IS_END) {
		pane_go_to_end(pane);
	} else if (key == KEY_IS_LEFT || key == KEY_IS_RIGHT) {
		pane->scroll = MAX(pane->scroll + (key == KEY_IS_LEFT ? -SCROLL_STEP : SCROLL_STEP), 0);
	} else if (key == 'z') {
		pane_center(pane);
	} else if (key == 'n' || key == 'p') {
		pane_go_to(pane, outline_sibling(cursor, key == 'n' ? 1 : -1));
	} else if (key == 'u') {
		pane_go_to(pane, outline_parent(cursor));
	} else if (key == 'l') {
		pane_go_to(pane, outline_slowest_child(&pane->outline, cursor));
	} else {
		return false;
	}
	return true;
}

static bool handle_fold(struct pane *pane, int key)
{
	struct outline_row *cursor = pane->cursor;
	if (key == 'c' || (key == KEY_IS_ENTER && cursor->is_open)) {
		cursor->is_open = false;
	} else if (key == 'e' || key == KEY_IS_ENTER) {
		// On a row that is open, the next level is its children.
		for (uint32_t i = 0; cursor->is_open && i < cursor->child_count; i++)
			outline_open(&pane->outline, &cursor->children[i]);
		outline_open(&pane->outline, cursor);
	} else if (key == 'C') {
		fold_all(cursor);
	} else if (key == 'E') {
		if (!pane_unfold_all(pane, cursor, MAX_UNFOLDED))
			pane_say("too large to unfold at once; E goes on from here");
	} else {
		return false;
	}
	return true;
}

bool pane_handle_key(struct pane *pane, int key)
{
	if (key == KEY_IS_NONE)
		return true;
	g_clear_pointer(&message, g_free);
	keep_cursor_in_view(pane);
	if (key == 'v')
		shows_debug = !shows_debug;
	else if (key == KEY_IS_ESCAPE && query)
		g_clear_pointer(&query, g_free);
	else if (pane->cursor && key == '/')
		ask_for_search(pane);
	else if (pane->cursor && key < 128 && key && strchr("<P>N", key))
		search(pane, key == '<' || key == 'P' ? -1 : 1);
	else
		return pane->cursor &&
		       (handle_move(pane, key) || (pane->type->is_tree && handle_fold(pane, key)));
	return true;
}

#include "cmds/tui/text.h"

#include "cmds/info/facts.h"
#include "utils/text_file.h"

#define TAB_WIDTH 8

static void draw_line(const struct pane *pane G_GNUC_UNUSED, const struct outline_row *row, struct pen *pen)
{
	pen_name(pen, INK_PLAIN, row->item);
}

static struct subject line_subject(const struct pane *pane G_GNUC_UNUSED, const struct outline_row *row)
{
	return (struct subject){ .name = row->item };
}

static const struct pane_type text_type = {
	.hints = "Backspace back  ? help",
	.label = draw_line,
	.subject = line_subject,
};

struct pane *text_pane_create(char *title, GPtrArray *lines)
{
	struct pane *pane = pane_create(&text_type, sizeof(*pane), title);
	struct outline_row *rows = outline_add_children(&pane->outline, &pane->outline.root, lines->len);
	for (size_t i = 0; i < lines->len; i++)
		rows[i].item = outline_keep(&pane->outline, lines->pdata[i]);
	g_free(g_ptr_array_free(lines, FALSE));
	return pane;
}

size_t text_pane_index(const struct pane *pane)
{
	return pane->cursor ? pane->cursor - pane->outline.root.children : 0;
}

static char *expand_tabs(const char *line, size_t size)
{
	GString *text = g_string_new(NULL);
	for (size_t i = 0; i < size; i++) {
		if (line[i] == '\t')
			g_string_append_printf(text, "%*s", TAB_WIDTH - (int)(text->len % TAB_WIDTH), "");
		else if (line[i] != '\r' || i + 1 < size)
			g_string_append_c(text, line[i]);
	}
	return g_string_free(text, FALSE);
}

void text_add_lines(GPtrArray *lines, const char *text, size_t size)
{
	for (const char *end = text + size, *line_end; text < end; text = line_end + 1) {
		line_end = memchr(text, '\n', end - text);
		line_end = line_end ? line_end : end;
		g_ptr_array_add(lines, expand_tabs(text, line_end - text));
	}
}

struct pane *info_pane_create(const struct trace *trace, const GPtrArray *caveats)
{
	GPtrArray *lines = g_ptr_array_new();
	g_autoptr(GArray) facts = info_list_facts(trace);
	for (size_t i = 0; i < facts->len; i++) {
		const struct fact *fact = &g_array_index(facts, struct fact, i);
		if (i && fact->section != fact[-1].section)
			g_ptr_array_add(lines, g_strdup(""));
		g_ptr_array_add(lines, g_strdup_printf("%-20s: %s", fact->label, fact->value));
	}
	for (size_t i = 0; i < caveats->len; i++)
		g_ptr_array_add(lines, g_strdup_printf("%-20s: %s", "note", (const char *)caveats->pdata[i]));
	if (trace_note(trace)) {
		g_ptr_array_add(lines, g_strdup(""));
		text_add_lines(lines, trace_note(trace), strlen(trace_note(trace)));
	}
	return text_pane_create(g_strdup_printf("info: %s", trace_path(trace)), lines);
}

struct error *source_pane_create(const char *path, uint32_t line_number, struct pane **ret)
{
	g_autofree char *text = NULL;
	struct error *err = text_file_read(path, &text);
	if (err)
		return err;
	GPtrArray *lines = g_ptr_array_new();
	text_add_lines(lines, text, strlen(text));
	for (uint32_t i = 0; i < lines->len; i++) {
		g_autofree char *line = lines->pdata[i];
		lines->pdata[i] = g_strdup_printf("%5u  %s", i + 1, line);
	}
	struct pane *pane = *ret = text_pane_create(g_strdup(path), lines);
	if (line_number - 1 < pane->outline.root.child_count)
		pane_go_to(pane, &pane->outline.root.children[line_number - 1]);
	pane_center(pane);
	return NULL;
}

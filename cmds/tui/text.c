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

static void add_lines(GPtrArray *lines, const char *text, bool are_numbered)
{
	while (*text) {
		size_t size = strcspn(text, "\n");
		g_autofree char *line = expand_tabs(text, size);
		g_ptr_array_add(lines, are_numbered ? g_strdup_printf("%5u  %s", lines->len + 1, line)
						    : g_steal_pointer(&line));
		text += size + (text[size] == '\n');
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
		add_lines(lines, trace_note(trace), false);
	}
	return text_pane_create(g_strdup_printf("info: %s", trace_path(trace)), lines);
}

static struct error *find_source(const struct subject *subject, const struct trace_function **ret)
{
	if (!subject->trace)
		return error_create("there is no function here");
	const struct trace_function *function = *ret = trace_function(subject->trace, subject->function);
	if (!function->source_file)
		return error_create("no source line for %s; build with -g and record with --srcline",
				    subject->name);
	if (!g_file_test(function->source_file, G_FILE_TEST_IS_REGULAR))
		return error_create("cannot find %s; start from the directory that it was built in",
				    function->source_file);
	return NULL;
}

struct error *source_pane_create(const struct subject *subject, struct pane **ret)
{
	const struct trace_function *function = NULL;
	g_autofree char *text = NULL;
	struct error *err = find_source(subject, &function);
	if (err || (err = text_file_read(function->source_file, &text)))
		return err;
	GPtrArray *lines = g_ptr_array_new();
	add_lines(lines, text, true);
	struct pane *pane = *ret = text_pane_create(subject_source(subject), lines);
	if (function->source_line - 1 < pane->outline.root.child_count)
		pane_go_to(pane, &pane->outline.root.children[function->source_line - 1]);
	pane_center(pane);
	return NULL;
}

struct error *source_edit(const struct subject *subject, const char *editor)
{
	const struct trace_function *function = NULL;
	struct error *err = find_source(subject, &function);
	if (err)
		return err;
	// Absolute, so that the name cannot pass for an option.
	g_autofree char *path = g_canonicalize_filename(function->source_file, NULL);
	g_autofree char *quoted = g_shell_quote(path);
	g_autofree char *line = g_strdup_printf("%s +%u %s", editor, function->source_line, quoted);
	g_auto(GStrv) command = NULL;
	if (!g_shell_parse_argv(line, NULL, &command, NULL))
		return error_create("EDITOR has an unclosed quote");
	return screen_run(command);
}

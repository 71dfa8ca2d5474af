#include "packaging/manual.h"
#include "utils/version.h"

#define EXAMPLE_INDENT "    "

// `Code` becomes bold, and a Markdown link its label.
static void add_line(GString *page, const char *text)
{
	g_autoptr(GRegex) link = g_regex_new("\\[([^]]+)\\]\\([^)]+\\)", 0, 0, NULL);
	g_autofree char *plain = g_regex_replace(link, text, -1, 0, "\\1", 0, NULL);
	bool is_code = false;
	g_string_append(page, *plain == '.' ? "\\&" : "");
	for (const char *at = plain; *at; at++) {
		static const char *const spellings[128] = {
			['\\'] = "\\e", ['-'] = "\\-", ['\''] = "\\(aq", ['^'] = "\\(ha", ['~'] = "\\(ti",
		};
		if (*at == '`')
			g_string_append(page, (is_code = !is_code) ? "\\fB" : "\\fR");
		else if (g_ascii_isprint(*at) && spellings[(int)*at])
			g_string_append(page, spellings[(int)*at]);
		else
			g_string_append_c(page, *at);
	}
	g_string_append_c(page, '\n');
}

static void add_item(GString *page, const char *term, const char *text)
{
	g_autofree char *bold = g_strdup_printf("`%s`", term);
	add_line(g_string_append(page, ".TP\n"), bold);
	add_line(page, text);
}

// A paragraph of Markdown: prose, an indented example, or a subheading.
static void add_paragraph(GString *page, const char *paragraph)
{
	if (g_str_has_prefix(paragraph, "### ")) {
		g_autofree char *title = g_ascii_strup(paragraph + strlen("### "), -1);
		add_line(g_string_append(page, ".SH "), title);
		return;
	}
	bool is_example = g_str_has_prefix(paragraph, EXAMPLE_INDENT);
	g_auto(GStrv) lines = g_strsplit(paragraph, "\n", -1);
	g_string_append(page, is_example ? ".PP\n.EX\n" : ".PP\n");
	for (char **line = lines; *line && **line; line++)
		add_line(page, *line);
	g_string_append(page, is_example ? ".EE\n" : "");
}

static void add_description(GString *page, const char *descriptions, const char *name)
{
	g_autofree char *heading = g_strconcat("## ", name, NULL);
	g_auto(GStrv) paragraphs = g_strsplit(descriptions, "\n\n", -1);
	bool is_inside = false;
	for (char **paragraph = paragraphs; *paragraph; paragraph++) {
		if (g_str_has_prefix(*paragraph, "## ")) {
			is_inside = g_str_equal(*paragraph, heading);
			g_string_append(page, is_inside ? ".SH DESCRIPTION\n" : "");
		} else if (is_inside) {
			add_paragraph(page, *paragraph);
		}
	}
}

static void add_options(GString *page, const struct command *command)
{
	const struct option_group *titled = NULL;
	g_string_append(page, ".SH OPTIONS\n");
	FOR_EACH_OPTION (group, row) {
		if (!(row->commands & command->bit))
			continue;
		if (titled != *group)
			add_line(g_string_append(page, ".SS "), (*group)->title);
		titled = *group;
		g_autofree char *names = help_option_names(row), *text = help_option_text(row);
		add_item(page, names, text);
		if (row->example)
			add_line(g_string_append(page, ".br\nExample:\n"), row->example);
	}
}

static void add_fields(GString *page, const struct command *command)
{
	for (const struct field_table *table = field_tables; table->view; table++) {
		if (!(table->commands & command->bit))
			continue;
		add_line(g_string_append(page, ".SS "), table->title);
		for (const struct field *const *field = table->view->fields; *field; field++)
			add_item(page, (*field)->name, (*field)->help);
	}
}

static void add_commands(GString *page)
{
	g_string_append(page, ".SH COMMANDS\n");
	for (const struct command *command = commands; command->name; command++) {
		g_autofree char *text =
			g_strdup_printf("%s. See `uftrace-%s`(1).", command->summary, command->name);
		add_item(page, command->name, text);
	}
}

static void add_opening(GString *page, const char *name, const char *summary, const char *synopsis)
{
	g_autofree char *title = g_ascii_strup(name, -1);
	g_string_append_printf(page,
			       ".TH %s 1 \"\" \"uftrace " UFTRACE_VERSION
			       "\" \"uftrace manual\"\n.nh\n.ad l\n"
			       ".SH NAME\n%s \\- ",
			       title, name);
	add_line(page, summary);
	add_line(g_string_append(page, ".SH SYNOPSIS\n"), synopsis);
}

void man_page_write(GString *page, const char *descriptions, const struct command *command)
{
	if (!command) {
		add_opening(page, "uftrace", HELP_SUMMARY, "`uftrace` " HELP_SYNOPSIS);
		add_description(page, descriptions, "uftrace");
		add_commands(page);
		return;
	}
	g_autofree char *name = g_strconcat("uftrace-", command->name, NULL);
	g_autofree char *synopsis =
		g_strjoin("", "`uftrace ", command->name, "` [OPTION...] ", command->arguments_usage, NULL);
	add_opening(page, name, command->summary, g_strchomp(synopsis));
	add_description(page, descriptions, command->name);
	add_options(page, command);
	add_fields(page, command);
	add_line(g_string_append(page, ".SH SEE ALSO\n"), "`uftrace`(1)");
}

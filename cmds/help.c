#include "cmds/help.h"

#include "cmds/options/groups.h"
#include "cmds/replay/columns.h"
#include "utils/version.h"

#define HELP_COLUMN 30
#define LINE_WIDTH 80

const struct field_table field_tables[] = {
	{ CMD_REPLAY | CMD_LIVE, "Fields", &replay_view },
	{ CMD_REPORT | CMD_TUI, "Fields", &report_view },
	{ CMD_REPORT, "Fields under --task", &report_task_view },
	{ CMD_GRAPH, "Fields", &graph_view },
	{ CMD_GRAPH, "Fields under --task", &graph_task_view },
	{ 0 },
};

static void print_wrapped(struct output *out, size_t column, const char *text)
{
	g_auto(GStrv) words = g_strsplit(text, " ", -1);
	for (char **word = words; *word; word++) {
		bool is_first = word == words;
		if (is_first ? column + 2 > HELP_COLUMN : column + 1 + strlen(*word) > LINE_WIDTH) {
			output_char(out, '\n');
			column = 0;
		}
		size_t gap = column < HELP_COLUMN ? HELP_COLUMN - column : 1;
		output_spaces(out, gap);
		output_name(out, *word);
		column += gap + strlen(*word);
	}
	output_char(out, '\n');
}

char *help_option_names(const struct option_def *row)
{
	GString *names = g_string_new(NULL);
	if (row->letter)
		g_string_printf(names, "-%c, ", row->letter);
	g_string_append_printf(names, "--%s", row->name);
	if (row->alias)
		g_string_append_printf(names, ", --%s", row->alias);
	if (row->value)
		g_string_append_printf(names, row->implied ? "[=%s]" : "=%s", row->value);
	return g_string_free(names, FALSE);
}

char *help_option_text(const struct option_def *row)
{
	GString *text = g_string_new(row->help);
	for (size_t i = 0; row->choices && row->choices[i]; i++)
		g_string_append_printf(text, "%s %s", i ? "," : ":", row->choices[i]);
	if (row->initial)
		g_string_append_printf(text, " (default: %s)", row->initial);
	return g_string_free(text, FALSE);
}

static void print_item(struct output *out, size_t indent, const char *term, const char *text)
{
	output_spaces(out, indent);
	output_name(out, term);
	print_wrapped(out, indent + strlen(term), text);
}

static void print_option(struct output *out, const struct option_def *row)
{
	g_autofree char *names = help_option_names(row), *text = help_option_text(row);
	g_autofree char *with_example = g_strjoin(". Example: ", text, row->example, NULL);
	print_item(out, row->letter ? 2 : 6, names, with_example);
}

static void print_fields(struct output *out, const struct command *command)
{
	for (const struct field_table *table = field_tables; table->view; table++) {
		if (!(table->commands & command->bit))
			continue;
		output_printf(out, "\n%s:\n", table->title);
		for (const struct field *const *field = table->view->fields; *field; field++)
			print_item(out, 2, (*field)->name, (*field)->help);
	}
}

static void print_options(struct output *out, unsigned command_bits)
{
	const struct option_group *titled = NULL;
	FOR_EACH_OPTION (group, row) {
		if (!(row->commands & command_bits))
			continue;
		if (titled != *group)
			output_printf(out, "\n%s:\n", (*group)->title);
		titled = *group;
		print_option(out, row);
	}
}

static void print_commands(struct output *out)
{
	output_text(out, "uftrace: " HELP_SUMMARY "\n\nusage: uftrace " HELP_SYNOPSIS "\n\nCommands:\n");
	for (const struct command *command = commands; command->name; command++)
		output_printf(out, "  %-10s%s\n", command->name, command->summary);
	output_text(out, "\n'uftrace COMMAND --help' lists the options of one command.\n");
}

static void print_command(struct output *out, const struct command *command)
{
	output_printf(out, "usage: uftrace %s [OPTION...]", command->name);
	if (command->arguments_usage)
		output_printf(out, " %s", command->arguments_usage);
	output_printf(out, "\n\n%s.\n", command->summary);
}

struct error *help_print(const struct options *options)
{
	scoped(output) out = NULL;
	struct error *err = options_open_output(options, &out);
	if (err)
		return err;
	if (options->common.version) {
		output_text(out, "uftrace " UFTRACE_VERSION_TEXT "\n");
		return output_finish(out);
	}
	if (options->command_was_named)
		print_command(out, options->command);
	else
		print_commands(out);
	if (options->common.help)
		print_options(out, options->command_was_named ? options->command->bit : CMD_ALL);
	if (options->common.help && options->command_was_named)
		print_fields(out, options->command);
	return output_finish(out);
}

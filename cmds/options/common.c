#include "cmds/options/groups.h"

#define FIELD(member) offsetof(struct common_options, member)

static struct error *parse_color(const struct option_def *def, const char *text, void *field)
{
	static const char *const words[] = { "auto", "yes", "no", "on", "off", "true",   "false",
					     "y",    "n",   "1",  "0",	"always", "never", NULL };
	int index = 0;
	scoped(error) unknown = option_find_choice(words, text, &index);
	if (unknown)
		return option_find_choice(def->choices, text, &index);
	*(enum color_setting *)field = !index ? COLOR_AUTO : index % 2 ? COLOR_ON : COLOR_OFF;
	return NULL;
}

static const struct option_type option_color = { .parse = parse_color };

static const struct option_def rows[] = {
	{ .name = "data", .letter = 'd', .value = "DIR", .commands = CMD_ALL, .type = &option_string,
	  .offset = FIELD(data), .initial = "uftrace.data", .help = "The recording's directory" },
	{ .name = "output-fields", .letter = 'f', .value = "FIELD,...",
	  .commands = CMD_REPLAY | CMD_LIVE | CMD_REPORT | CMD_GRAPH | CMD_TUI, .type = &option_string,
	  .offset = FIELD(fields), .help = "Show these columns; +FIELD adds to the defaults; also all and none" },
	{ .name = "format", .value = "FORMAT", .commands = CMD_REPLAY | CMD_LIVE, .type = &option_choice,
	  .offset = FIELD(format), .choices = OPTION_CHOICES("normal", "html"), .help = "The kind of output" },
	{ .name = "format", .value = "FORMAT", .commands = CMD_REPORT | CMD_GRAPH, .type = &option_choice,
	  .offset = FIELD(format), .choices = OPTION_CHOICES("normal", "html", "csv", "json"),
	  .help = "The kind of output" },
	{ .name = "output", .letter = 'o', .value = "FILE",
	  .commands = CMD_REPLAY | CMD_REPORT | CMD_GRAPH | CMD_DUMP | CMD_VIEW, .type = &option_string,
	  .offset = FIELD(output), .help = "Write to FILE instead of stdout" },
	{ .name = "task", .commands = CMD_REPORT | CMD_GRAPH | CMD_INFO, .type = &option_flag,
	  .offset = FIELD(task), .help = "Show threads and processes instead of functions" },
	{ .name = "color", .value = "WHEN", .commands = CMD_ALL, .type = &option_color, .offset = FIELD(color),
	  .choices = OPTION_CHOICES("yes", "no", "auto"), .initial = "auto", .help = "Use colour" },
	{ .name = "no-pager", .commands = CMD_ALL, .type = &option_flag, .offset = FIELD(no_pager),
	  .help = "Do not send terminal output through $PAGER" },
	{ .name = "opt-file", .value = "FILE", .commands = CMD_ALL, .type = &option_string,
	  .offset = FIELD(opt_file), .help = "Read more options from FILE" },
	{ .name = "verbose", .alias = "debug", .letter = 'v', .commands = CMD_ALL, .type = &option_repeats,
	  .offset = FIELD(verbosity), .help = "Log what uftrace itself is doing" },
	{ .name = "debug-domain", .value = "DOMAIN,...", .commands = CMD_ALL, .type = &option_string,
	  .offset = FIELD(debug_domains), .help = "Log only these parts, such as symbol or filter" },
	{ .name = "logfile", .value = "FILE", .commands = CMD_ALL, .type = &option_string,
	  .offset = FIELD(logfile), .help = "Append notes and the log to FILE instead of stderr" },
	{ .name = "help", .letter = 'h', .commands = CMD_ALL, .type = &option_flag, .offset = FIELD(help),
	  .help = "List the options" },
	{ .name = "usage", .commands = CMD_ALL, .type = &option_flag, .offset = FIELD(usage),
	  .help = "List the commands" },
	{ .name = "version", .letter = 'V', .commands = CMD_ALL, .type = &option_flag,
	  .offset = FIELD(version), .help = "Print the version" },
};

DEFINE_OPTION_GROUP(common, "General", rows);

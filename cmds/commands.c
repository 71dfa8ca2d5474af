#include "cmds/commands.h"

#include "utils/feature.h"

static struct error *run_tui(struct options *options)
{
	return HAVE_TUI ? command_tui(options) : feature_left_out("tui", "tui");
}

static struct error *run_top(struct options *options)
{
	return HAVE_TUI ? command_top(options) : feature_left_out("top", "tui");
}

// In the order of --help.
const struct command commands[] = {
	{ "record", CMD_RECORD, command_record, "Run a program and save its calls", ARGUMENTS_PROGRAM,
	  "PROGRAM [ARG...]" },
	{ "live", CMD_LIVE, command_live, "Run a program and show its calls (the default)", ARGUMENTS_PROGRAM,
	  "PROGRAM [ARG...]" },
	{ "attach", CMD_ATTACH, command_attach, "Save the calls of a process that is running already",
	  ARGUMENTS_ONE, "PID" },
	{ "snapshot", CMD_SNAPSHOT, command_snapshot, "Save what a --ring recording holds now", ARGUMENTS_ONE,
	  "PID" },
	{ "replay", CMD_REPLAY, command_replay, "Show the calls in the order they happened", ARGUMENTS_NONE,
	  NULL },
	{ "report", CMD_REPORT, command_report, "Show the time and calls of each function", ARGUMENTS_NONE,
	  NULL },
	{ "graph", CMD_GRAPH, command_graph, "Show the calls merged into a tree", ARGUMENTS_ONE, "[FUNC]" },
	{ "tui", CMD_TUI, run_tui, "Browse the graph, the report and the calls in the terminal",
	  ARGUMENTS_NONE, NULL },
	{ "view", CMD_VIEW, command_view, "Write a page with a timeline, flame graph and table, and open it",
	  ARGUMENTS_NONE, NULL },
	{ "top", CMD_TOP, run_top, "Watch where a running program spends its time", ARGUMENTS_PROGRAM,
	  "PROGRAM [ARG...]" },
	{ "info", CMD_INFO, command_info, "Describe the recording, the program and the machine",
	  ARGUMENTS_NONE, NULL },
	{ "dump", CMD_DUMP, command_dump, "Print the raw records, or export them for another tool",
	  ARGUMENTS_NONE, NULL },
	{ "recv", CMD_RECV, command_recv, "Receive recordings from `record --host`", ARGUMENTS_NONE, NULL },
	{ "script", CMD_SCRIPT, command_script, "Run a Python or Lua script over the calls",
	  ARGUMENTS_PROGRAM, "[WORD...]" },
	{ 0 },
};

const struct command *command_find(const char *name)
{
	for (const struct command *command = commands; command->name; command++) {
		if (g_str_equal(command->name, name))
			return command;
	}
	return NULL;
}

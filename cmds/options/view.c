#include "cmds/options/groups.h"

#define FIELD(member) offsetof(struct view_options, member)

static const struct option_def rows[] = {
	{ .name = "max-calls",
	  .value = "N",
	  .commands = CMD_VIEW,
	  .type = &option_count,
	  .offset = FIELD(max_calls),
	  .min = 1,
	  .max = 20000000,
	  .help = "Reduce the timeline if it has more calls than this (1000000; with -r, 5000000)" },
	{ .name = "report",
	  .commands = CMD_TUI,
	  .type = &option_flag,
	  .offset = FIELD(opens_report),
	  .help = "Open on the report, not the graph" },
	{ .name = "interval",
	  .value = "TIME",
	  .commands = CMD_TOP,
	  .type = &option_time_with_unit,
	  .offset = FIELD(interval),
	  .initial = "1s",
	  .help = "The time that each table covers" },
};

DEFINE_OPTION_GROUP(view, "Viewing", rows);

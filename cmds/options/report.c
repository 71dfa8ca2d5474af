#include "cmds/options/groups.h"

#define FIELD(member) offsetof(struct report_options, member)

static const struct option_def rows[] = {
	{ .name = "sort",
	  .letter = 's',
	  .value = "KEY,...",
	  .commands = CMD_REPORT | CMD_LIVE | CMD_TUI,
	  .type = &option_word_list,
	  .offset = FIELD(sort_keys),
	  .help = "Sort by these fields, or by func" },
};

DEFINE_OPTION_GROUP(report, "Reports and graphs", rows);

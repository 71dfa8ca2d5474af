#include "cmds/options/groups.h"

#define FIELD(member) offsetof(struct info_options, member)

static const struct option_def rows[] = {
	{ .name = "symbols",
	  .commands = CMD_INFO,
	  .type = &option_flag,
	  .offset = FIELD(symbols),
	  .help = "List the executable's symbols" },
	{ .name = "patches",
	  .commands = CMD_INFO,
	  .type = &option_flag,
	  .offset = FIELD(patches),
	  .help = "List the functions that could not be patched, and why" },
	{ .name = "system",
	  .commands = CMD_INFO,
	  .type = &option_flag,
	  .offset = FIELD(system),
	  .help = "Describe this machine; needs no recording" },
};

DEFINE_OPTION_GROUP(info, "Info", rows);

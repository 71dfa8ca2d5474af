#include "cmds/options/groups.h"

#define FIELD(member) offsetof(struct script_options, member)

static const struct option_def rows[] = {
	{ .name = "script",
	  .letter = 'S',
	  .value = "FILE",
	  .commands = CMD_RECORD | CMD_LIVE | CMD_ATTACH | CMD_SCRIPT,
	  .type = &option_string,
	  .offset = FIELD(path),
	  .help = "Call the functions of a Python or Lua script for each call and event",
	  .example = "uftrace script -S count.py" },
	{ .name = "record",
	  .commands = CMD_SCRIPT,
	  .type = &option_flag,
	  .offset = FIELD(records),
	  .help = "Record the program first, with any of record's options",
	  .example = "uftrace script -S count.py --record ./a.out" },
};

DEFINE_OPTION_GROUP(script, "Scripts", rows);

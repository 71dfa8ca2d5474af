#include "cmds/options/groups.h"

#define FIELD(member) offsetof(struct record_options, member)

static const struct option_def rows[] = {
	{ .name = "force",
	  .commands = CMD_RECORDING,
	  .type = &option_flag,
	  .offset = FIELD(force),
	  .help = "Run a program that has no instrumentation" },
};

DEFINE_OPTION_GROUP(record, "Recording", rows);

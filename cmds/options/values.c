#include "cmds/options/groups.h"

#define FIELD(member) offsetof(struct value_options, member)

static const struct option_def rows[] = {
	{ .name = "argument",
	  .letter = 'A',
	  .value = "FUNC[@SPEC,...]",
	  .commands = CMD_SAVING,
	  .type = &option_list,
	  .offset = FIELD(arguments),
	  .help = "Record arguments of FUNC; without specs, all that its type gives",
	  .example = "uftrace -A 'open@arg1/s,arg2/x' ./a.out" },
	{ .name = "retval",
	  .letter = 'R',
	  .value = "FUNC[@retval/FMT]",
	  .commands = CMD_SAVING,
	  .type = &option_list,
	  .offset = FIELD(retvals),
	  .help = "Record the return value of FUNC",
	  .example = "uftrace -R 'getenv@retval/s' ./a.out" },
	{ .name = "auto-args",
	  .letter = 'a',
	  .commands = CMD_SAVING,
	  .type = &option_flag,
	  .offset = FIELD(automatic),
	  .help = "Record the arguments and return value of every function whose type is known" },
	{ .name = "expand-structs",
	  .commands = CMD_SAVING | CMD_REPLAY | CMD_DUMP | CMD_SCRIPT,
	  .type = &option_flag,
	  .offset = FIELD(expand_structs),
	  .help = "Show struct members by name; when recording, also follow pointers to structs",
	  .example = "uftrace -a --expand-structs ./a.out" },
};

DEFINE_OPTION_GROUP(values, "Arguments and return values", rows);

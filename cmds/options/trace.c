#include "cmds/options/groups.h"

#define FIELD(member) offsetof(struct trace_options, member)

static const struct option_def rows[] = {
	{ .name = "demangle",
	  .value = "MODE",
	  .commands = CMD_RECORDING | CMD_ANALYSIS | CMD_INFO,
	  .type = &option_choice,
	  .offset = FIELD(demangle),
	  .choices = OPTION_CHOICES("simple", "full", "no"),
	  .initial = "simple",
	  .help = "How C++ and Rust names are shown and matched" },
	{ .name = "with-syms",
	  .value = "DIR",
	  .commands = CMD_RECORDING | CMD_ANALYSIS | CMD_INFO,
	  .type = &option_existing_path,
	  .offset = FIELD(with_syms),
	  .help = "Name stripped functions from an earlier recording or an unstripped copy" },
};

DEFINE_OPTION_GROUP(trace, "Names", rows);

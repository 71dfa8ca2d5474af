#include "cmds/export/export.h"
#include "cmds/options/groups.h"

#define FIELD(member) offsetof(struct export_options, member)
#define SHORTHAND(word, id)                                                                              \
	{                                                                                                \
		.name = (word), .commands = CMD_DUMP, .type = &option_constant, .offset = FIELD(format), \
		.constant = (id), .help = "The same as --format=" word                                   \
	}

#define X(id, word) word,
static const char *const format_words[] = { EXPORT_FORMATS(X) NULL };
#undef X

static const struct option_def rows[] = {
	{ .name = "format",
	  .value = "FORMAT",
	  .commands = CMD_DUMP,
	  .type = &option_choice,
	  .offset = FIELD(format),
	  .choices = format_words,
	  .help = "Write raw records, or another tool's format",
	  .example = "uftrace dump --format=perfetto -o trace.pftrace" },
	SHORTHAND("chrome", EXPORT_CHROME),
	SHORTHAND("flame-graph", EXPORT_FLAME_GRAPH),
	SHORTHAND("graphviz", EXPORT_GRAPHVIZ),
	SHORTHAND("mermaid", EXPORT_MERMAID),
	{ .name = "sample-time",
	  .value = "TIME",
	  .commands = CMD_DUMP,
	  .type = &option_time,
	  .offset = FIELD(sample_time),
	  .help = "The time that one count in a flame-graph line stands for" },
};

DEFINE_OPTION_GROUP(export, "Exports", rows);

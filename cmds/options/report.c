#include "cmds/options/groups.h"

#define FIELD(member) offsetof(struct report_options, member)
#define CMD_TABLES (CMD_REPORT | CMD_LIVE)

// The choices come in pairs: the default, then the word that sets the flag.
static struct error *parse_diff_policy(const struct option_def *def, const char *text, void *field)
{
	struct diff_policy *policy = field;
	bool *const flags[] = { &policy->keeps_sign, &policy->is_full, &policy->by_percent };
	g_auto(GStrv) words = g_strsplit_set(*text ? text : " ", ",;", -1);
	for (char **word = words; *word; word++) {
		int index = 0;
		struct error *err = option_find_choice(def->choices, *word, &index);
		if (err)
			return err;
		*flags[index / 2] = index % 2;
	}
	return NULL;
}

static const struct option_type option_diff_policy = { .parse = parse_diff_policy };

static const struct option_def rows[] = {
	{ .name = "sort",
	  .letter = 's',
	  .value = "KEY,...",
	  .commands = CMD_TABLES | CMD_TUI | CMD_TOP,
	  .type = &option_word_list,
	  .offset = FIELD(sort_keys),
	  .help = "Sort by these fields, or by func",
	  .example = "uftrace report -s self,call" },
	{ .name = "avg-total",
	  .needs = "report",
	  .commands = CMD_TABLES,
	  .type = &option_flag,
	  .offset = FIELD(avg_total),
	  .help = "Show the average, minimum and maximum of total time" },
	{ .name = "avg-self",
	  .needs = "report",
	  .commands = CMD_TABLES,
	  .type = &option_flag,
	  .offset = FIELD(avg_self),
	  .help = "Show the average, minimum and maximum of self time" },
	{ .name = "histogram",
	  .value = "FUNC",
	  .commands = CMD_REPORT,
	  .type = &option_string,
	  .offset = FIELD(histogram),
	  .help = "Show how the durations of FUNC's calls are distributed" },
	{ .name = "events",
	  .commands = CMD_REPORT,
	  .type = &option_flag,
	  .offset = FIELD(events),
	  .help = "Count the markers, probes and other events" },
	{ .name = "branch",
	  .value = "WHICH",
	  .implied = "all",
	  .commands = CMD_REPORT,
	  .type = &option_choice,
	  .offset = FIELD(branches),
	  .choices = OPTION_CHOICES("none", "all", "hints"),
	  .help = "Show the branch profiler's counts: of every if, or of likely() and unlikely()",
	  .example = "uftrace report --branch=hints" },
	{ .name = "diff",
	  .value = "DIR",
	  .commands = CMD_REPORT | CMD_GRAPH | CMD_VIEW,
	  .type = &option_string,
	  .offset = FIELD(diff),
	  .help = "Show how DIR differs from the recording",
	  .example = "uftrace report -d before --diff after" },
	{ .name = "diff-policy",
	  .needs = "diff",
	  .value = "WORD,...",
	  .commands = CMD_REPORT | CMD_GRAPH,
	  .type = &option_diff_policy,
	  .offset = FIELD(diff_policy),
	  .choices = OPTION_CHOICES("abs", "no-abs", "compact", "full", "no-percent", "percent"),
	  .initial = "abs,compact,no-percent",
	  .help = "How to sort and show changes" },
	{ .name = "sort-column",
	  .needs = "diff",
	  .value = "N",
	  .commands = CMD_REPORT,
	  .type = &option_count,
	  .offset = FIELD(sort_column),
	  .max = 2,
	  .initial = "2",
	  .help = "Sort a diff by the base (0), the other recording (1) or the change (2)" },
	{ .name = "compensate",
	  .commands = CMD_TABLES | CMD_GRAPH | CMD_TUI,
	  .type = &option_flag,
	  .offset = FIELD(compensate),
	  .help = "Subtract the measured cost of tracing from every time" },
};

DEFINE_OPTION_GROUP(report, "Reports and graphs", rows);

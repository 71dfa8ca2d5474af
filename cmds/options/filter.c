#include "cmds/options/groups.h"
#include "trace/range.h"

#define FIELD(member) offsetof(struct filter_options, member)
#define BOTH (CMD_RECORDING | CMD_ANALYSIS)
#define FROM_FIELD(field, member) ((struct filter_options *)((char *)(field)-FIELD(member)))

static struct error *parse_threshold(const struct option_def *def, const char *text, void *field)
{
	FROM_FIELD(field, threshold)->has_threshold = true;
	return option_time.parse(def, text, field);
}

static struct error *parse_range(const struct option_def *def, const char *text, void *field)
{
	struct time_range range;
	struct error *err = range_parse(text, 0, &range);
	return err ? err : option_string.parse(def, text, field);
}

static struct error *parse_trace(const struct option_def *def, const char *text, void *field)
{
	int index = 0;
	struct error *err = option_find_choice(def->choices, text, &index);
	*(bool *)field = index;
	return err;
}

static const struct option_type option_threshold = { .parse = parse_threshold };
static const struct option_type option_range = { .parse = parse_range };
static const struct option_type option_trace = { .parse = parse_trace };

static const struct option_def rows[] = {
	{ .name = "filter",
	  .letter = 'F',
	  .value = "FUNC",
	  .commands = BOTH,
	  .type = &option_list,
	  .offset = FIELD(filters),
	  .help = "Keep only FUNC and what it calls",
	  .example = "uftrace -F main ./a.out" },
	{ .name = "notrace",
	  .letter = 'N',
	  .value = "FUNC",
	  .commands = BOTH,
	  .type = &option_negated_list,
	  .offset = FIELD(filters),
	  .help = "Drop FUNC and what it calls",
	  .example = "uftrace -N '^std::' ./a.out" },
	{ .name = "caller-filter",
	  .letter = 'C',
	  .value = "FUNC",
	  .commands = BOTH,
	  .type = &option_list,
	  .offset = FIELD(callers),
	  .help = "Keep only FUNC and its callers" },
	{ .name = "hide",
	  .letter = 'H',
	  .value = "FUNC",
	  .commands = CMD_ANALYSIS,
	  .type = &option_list,
	  .offset = FIELD(hidden),
	  .help = "Drop FUNC, but keep what it calls" },
	{ .name = "loc-filter",
	  .letter = 'L',
	  .value = "PATH",
	  .commands = BOTH,
	  .type = &option_list,
	  .offset = FIELD(locations),
	  .help = "Keep only functions defined in PATH; PATH@hide drops them" },
	{ .name = "depth",
	  .letter = 'D',
	  .value = "DEPTH",
	  .commands = BOTH,
	  .type = &option_count,
	  .offset = FIELD(depth),
	  .min = 1,
	  .max = UINT32_MAX - 1,
	  .help = "Keep at most DEPTH levels of calls",
	  .example = "uftrace -D 3 ./a.out" },
	{ .name = "time-filter",
	  .letter = 't',
	  .value = "TIME",
	  .commands = BOTH,
	  .type = &option_threshold,
	  .offset = FIELD(threshold),
	  .help = "Drop calls shorter than TIME",
	  .example = "uftrace -t 10us ./a.out" },
	{ .name = "size-filter",
	  .letter = 'Z',
	  .value = "BYTES",
	  .commands = BOTH,
	  .type = &option_count,
	  .offset = FIELD(min_size),
	  .max = UINT32_MAX,
	  .help = "Drop functions smaller than BYTES" },
	{ .name = "trigger",
	  .letter = 'T',
	  .value = "FUNC@ACTION,...",
	  .commands = BOTH,
	  .type = &option_list,
	  .offset = FIELD(triggers),
	  .help = "Act when FUNC is called: depth=N, time=TIME, trace_on, backtrace and more",
	  .example = "uftrace -T 'parse@depth=2' ./a.out" },
	{ .name = "match",
	  .value = "SYNTAX",
	  .commands = BOTH,
	  .type = &option_choice,
	  .offset = FIELD(syntax),
	  .choices = OPTION_CHOICES("regex", "glob"),
	  .initial = "regex",
	  .help = "How patterns are read" },
	{ .name = "trace",
	  .value = "STATE",
	  .commands = BOTH,
	  .type = &option_trace,
	  .offset = FIELD(starts_off),
	  .choices = OPTION_CHOICES("on", "off"),
	  .help = "Whether tracing is on at the start" },
	{ .name = "disable",
	  .commands = BOTH,
	  .type = &option_flag,
	  .offset = FIELD(starts_off),
	  .help = "The same as --trace=off" },
	{ .name = "no-libcall",
	  .commands = BOTH,
	  .type = &option_flag,
	  .offset = FIELD(no_libcall),
	  .help = "Leave out library calls" },
	{ .name = "no-event",
	  .commands = CMD_SAVING | CMD_ANALYSIS,
	  .type = &option_flag,
	  .offset = FIELD(no_event),
	  .help = "Leave out events" },
	{ .name = "no-sched",
	  .commands = CMD_SAVING | CMD_ANALYSIS,
	  .type = &option_flag,
	  .offset = FIELD(no_sched),
	  .help = "Leave out scheduling events" },
	{ .name = "no-sched-preempt",
	  .commands = CMD_ANALYSIS,
	  .type = &option_flag,
	  .offset = FIELD(no_sched_preempt),
	  .help = "Leave out pre-emptions" },
	{ .name = "event-full",
	  .commands = CMD_ANALYSIS,
	  .type = &option_flag,
	  .offset = FIELD(event_full),
	  .help = "Also show events outside any function" },
	{ .name = "kernel-full",
	  .commands = CMD_ANALYSIS,
	  .type = &option_constant,
	  .offset = FIELD(kernel_view),
	  .constant = KERNEL_VIEW_FULL,
	  .help = "Also show the kernel's calls outside any function" },
	{ .name = "kernel-only",
	  .commands = CMD_ANALYSIS,
	  .type = &option_constant,
	  .offset = FIELD(kernel_view),
	  .constant = KERNEL_VIEW_ONLY,
	  .help = "Show the kernel's calls alone" },
	{ .name = "kernel-skip-out",
	  .commands = CMD_ANALYSIS,
	  .type = &option_constant,
	  .offset = FIELD(kernel_view),
	  .constant = KERNEL_VIEW_INSIDE,
	  .help = "Show the kernel's calls only inside functions; the default" },
	{ .name = "tid",
	  .value = "TID,...",
	  .commands = CMD_ANALYSIS,
	  .type = &option_word_list,
	  .offset = FIELD(tids),
	  .help = "Read only these tasks" },
	{ .name = "time-range",
	  .letter = 'r',
	  .value = "START~END",
	  .commands = CMD_ANALYSIS,
	  .type = &option_range,
	  .offset = FIELD(range),
	  .help = "Read only this time: with a unit, since the start; without, as -f time shows it",
	  .example = "uftrace replay -r 10ms~11ms" },
};

DEFINE_OPTION_GROUP(filter, "Filters", rows);

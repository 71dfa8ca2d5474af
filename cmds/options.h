// Everything that the command line and option files said. The rows are under cmds/options/.
#pragma once

#include "cmds/commands.h"
#include "record/options.h"
#include "record/planner/details.h"
#include "record/remote/options.h"
#include "record/system/options.h"
#include "trace/filter_options.h"
#include "trace/trace.h"
#include "utils/output.h"

enum color_setting {
	COLOR_AUTO,
	COLOR_ON,
	COLOR_OFF,
};

enum output_format {
	FORMAT_NORMAL,
	FORMAT_HTML,
	FORMAT_CSV,
	FORMAT_JSON,
};

struct common_options {
	const char *data; // never NULL; for a reading command, after the default search
	const char *opt_file;
	const char *logfile;
	const char *debug_domains;
	const char *fields;        // -f, as typed; NULL for the defaults
	const char *banner;        // text that the next output starts with, or NULL
	const char *output;        // -o
	enum output_format format; // of replay, report and graph; dump has a --format of its own
	enum color_setting color;
	uint32_t verbosity;
	bool no_pager;
	bool task; // --task
	bool srcline;
	bool help;
	bool usage;
	bool version;
};

struct diff_policy {
	bool keeps_sign; // sort by the signed change, not its magnitude
	bool is_full;    // show both sides beside the change
	bool by_percent;
};

enum branch_report {
	BRANCHES_NONE,
	BRANCHES_ALL,
	BRANCHES_HINTS,
};

struct report_options {
	GPtrArray *sort_keys;
	const char *histogram; // a function
	const char *diff;      // the other recording
	struct diff_policy diff_policy;
	uint32_t sort_column; // enum side
	enum branch_report branches;
	bool events;
	bool avg_total;
	bool avg_self;
	bool compensate;
};

struct replay_options {
	const char *slowest;
	uint32_t column_offset;
	bool follow;
	bool no_args;
	bool no_merge;
	bool no_comment;
	bool no_callsite;
	bool libname;
	bool flat;
	bool task_newline;
	bool column_view;
};

struct info_options {
	bool symbols;
	bool patches;
	bool system;
};

struct export_options {
	int format; // enum export_format
	uint64_t sample_time;
};

struct view_options {
	uint32_t max_calls; // 0 for the default
	uint64_t interval;
	bool opens_report;
};

struct script_options {
	const char *path;
	bool records; // script --record
};

struct options {
	const struct command *command;
	bool command_was_named;
	char **arguments; // the program and its arguments, or the command's own; ends with NULL
	char **argv;      // the whole command line

	struct common_options common;
	struct record_options record;
	struct remote_options remote;
	struct system_options system;
	struct filter_options filter;
	struct trace_options trace;
	struct replay_options replay;
	struct info_options info;
	struct value_options values;
	struct report_options report;
	struct script_options script;
	struct export_options export;
	struct view_options view;

	GHashTable *given;  // long names
	GPtrArray *storage; // the word lists that strings above point into
};

// Reads the command line, then --opt-file, then default.opts in the data directory.
struct error *options_parse(char **argv, struct options **ret);
void options_destroy(struct options *options);
DEFINE_SCOPED(options, options_destroy)

// Whether the user gave the option with this long name, and it acts on the command.
bool options_given(const struct options *options, const char *name);
// Opens the command's output as -o, --color, --format=html and --no-pager ask.
struct error *options_open_output(const struct options *options, struct output **ret);

// The commands. To add one, write its function and give it a row in commands.c.
#pragma once

#include <stdbool.h>

#include "utils/error.h"

enum command_bit {
	CMD_RECORD = 1 << 0,
	CMD_LIVE = 1 << 1,
	CMD_REPLAY = 1 << 2,
	CMD_REPORT = 1 << 3,
	CMD_GRAPH = 1 << 4,
	CMD_INFO = 1 << 5,
	CMD_DUMP = 1 << 6,
	CMD_SCRIPT = 1 << 7,
	CMD_TUI = 1 << 8,
	CMD_VIEW = 1 << 9,
	CMD_RECV = 1 << 10,
	CMD_TOP = 1 << 11,
	CMD_ATTACH = 1 << 12,
	CMD_SNAPSHOT = 1 << 13,

	CMD_LAUNCHING = CMD_RECORD | CMD_LIVE | CMD_TOP,
	CMD_RECORDING = CMD_LAUNCHING | CMD_ATTACH,
	CMD_SAVING = CMD_RECORDING & ~CMD_TOP, // top keeps no calls
	CMD_ANALYSIS =
		CMD_LIVE | CMD_REPLAY | CMD_REPORT | CMD_GRAPH | CMD_DUMP | CMD_SCRIPT | CMD_TUI | CMD_VIEW,
	CMD_ALL = CMD_RECORDING | CMD_ANALYSIS | CMD_INFO | CMD_RECV | CMD_SNAPSHOT,
};

enum command_arguments {
	ARGUMENTS_NONE,
	ARGUMENTS_ONE,     // at most one; options may follow it
	ARGUMENTS_PROGRAM, // the first of them ends the options
};

struct options;

struct command {
	const char *name;
	enum command_bit bit;
	struct error *(*run)(struct options *options);
	const char *summary;
	enum command_arguments arguments;
	const char *arguments_usage;
};

extern const struct command commands[]; // ends with a row that has no name

const struct command *command_find(const char *name); // NULL if there is none

struct error *command_record(struct options *options);
struct error *command_live(struct options *options);
struct error *command_attach(struct options *options);
struct error *command_snapshot(struct options *options);
struct error *command_replay(struct options *options);
struct error *command_report(struct options *options);
struct error *command_graph(struct options *options);
struct error *command_info(struct options *options);
struct error *command_dump(struct options *options);
struct error *command_view(struct options *options);
struct error *command_tui(struct options *options);
struct error *command_top(struct options *options);
struct error *command_recv(struct options *options);
struct error *command_script(struct options *options);

// uftrace starts itself under another name to change a running process.
bool command_is_ptrace_worker(char **argv);
struct error *command_ptrace_worker(void);

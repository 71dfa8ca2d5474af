// --help, and the pieces that it shares with the manual pages and shell completion.
#pragma once

#include "cmds/options.h"
#include "trace/profile/fields.h"
#include "utils/option.h"

#define HELP_SUMMARY "a function tracer for C, C++, Rust and Python programs"
#define HELP_SYNOPSIS "[COMMAND] [OPTION...] [PROGRAM [ARG...]]"

// What -f and -s accept.
struct field_table {
	unsigned commands;
	const char *title;
	const struct field_view *view;
};

extern const struct field_table field_tables[]; // ends with a row that has no view

// These two are for g_free().
char *help_option_names(const struct option_def *row); // "-D, --depth=DEPTH"
char *help_option_text(const struct option_def *row);  // with its choices and default

// --help, --usage and --version
struct error *help_print(const struct options *options);

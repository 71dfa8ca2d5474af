// Each group is a member of struct options, and a file in this folder with that member's rows.
#pragma once

#include "cmds/options.h"
#include "utils/option.h"

// In the order of --help.
#define OPTION_GROUPS(X) \
	X(record)        \
	X(filter)        \
	X(trace)         \
	X(replay)        \
	X(info)          \
	X(values)        \
	X(report)        \
	X(view)          \
	X(export)        \
	X(system)        \
	X(remote)        \
	X(script)        \
	X(common)

#define X(member) extern const struct option_group member##_option_group;
OPTION_GROUPS(X)
#undef X

#define DEFINE_OPTION_GROUP(member, title, rows)                                             \
	const struct option_group member##_option_group = { title, rows, G_N_ELEMENTS(rows), \
							    offsetof(struct options, member) }

extern const struct option_group *const option_groups[]; // ends with NULL

// Loops over all rows. `break` leaves only the current group.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared here
#define FOR_EACH_OPTION(group, row)                                                        \
	for (const struct option_group *const *group = option_groups; *(group); (group)++) \
		for (const struct option_def *row = (*(group))->rows;                      \
		     (row) < (*(group))->rows + (*(group))->count; (row)++)
// NOLINTEND(bugprone-macro-parentheses)

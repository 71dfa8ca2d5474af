// The parts that the function graph and the task graph draw alike.
#pragma once

#include "cmds/report/table.h"

void tree_print_heading(const struct table *table, const char *name_title);
// The columns and " : ", if there are columns, then the lines of the tree. `row` is NULL for a spacer.
void tree_print_row_start(const struct table *table, const struct ranked_row *row, const GString *lines);
void tree_print_spacer(const struct table *table, const GString *lines, const char *line);

#pragma once

#include "cmds/record.h"

// Like record_program(), while the script of -S, if there is one, gets the calls as they are stored. If the
// script fails, its exit status replaces the program's.
struct error *record_with_script(const struct options *options, struct job *job,
				 struct record_result *result);

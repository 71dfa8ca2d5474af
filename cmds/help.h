#pragma once

#include "cmds/options.h"

// Answers --help, --usage and --version, and an empty command line.
struct error *help_print(const struct options *options);

#pragma once

#include "cmds/options.h"

// report --histogram
struct error *report_histogram(const struct options *options);

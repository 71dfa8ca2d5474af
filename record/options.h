// What `record` and `live` were asked to do. The rows are in cmds/options/record.c.
#pragma once

#include <stdbool.h>

struct record_options {
	bool force;
};

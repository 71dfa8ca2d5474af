// A recording from start to end.
#pragma once

#include "record/job.h"

struct record_result {
	int exit_status; // the program's, or 128 + the signal that killed it
	bool has_data;
};

struct error *record_program(const struct job *job, struct record_result *result);

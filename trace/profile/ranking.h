// Orders the rows of a report, or of a comparison between two recordings.
#pragma once

#include "trace/profile/fields.h"
#include "trace/profile/profile.h"

enum side {
	SIDE_BASE,
	SIDE_OTHER,
	SIDE_CHANGE, // other minus base
};

// A side that lacks the row has no name. Without a comparison, only SIDE_BASE is used.
struct ranked_row {
	struct subject sides[2];
};

struct ranking {
	struct field_list keys; // NULL stands for the name
	enum side side;
	bool keeps_sign; // of a change; otherwise its magnitude counts
	bool by_percent;
};

// These return an array of struct ranked_row, which borrows from the profiles.
GArray *rows_of_profile(const struct trace *trace, const struct profile *profile);
GArray *rows_of_threads(const struct thread_profile *profile);
// Fills SIDE_OTHER, by name, and appends the rows that only this profile has.
void rows_add_other(GArray *rows, const struct trace *trace, const struct profile *profile);

// Numbers descend, ids and names ascend, and ties go by name. Changes too small to matter (under 1% of
// the run, and not the largest) never come first.
void rows_sort(GArray *rows, const struct ranking *ranking);

const struct subject *row_subject(const struct ranked_row *row); // the first side that has it
uint64_t row_value(const struct ranked_row *row, enum side side,
		   const struct field *field); // 0 if it lacks it
int64_t row_change(const struct ranked_row *row, const struct field *field);
// The change as a percentage of the base. Infinite if the base is zero.
double row_change_percent(const struct ranked_row *row, const struct field *field);
bool row_has_percent(const struct ranked_row *row, const struct field *field); // neither side is zero
uint64_t row_counted(const struct ranked_row *row); // calls that were only counted, on either side

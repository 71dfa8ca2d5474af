// A table of counts, not of times: sorted, compared under --diff, and printed as text, CSV or JSON.
#pragma once

#include "cmds/report/recordings.h"

#define TALLY_MAX_COLUMNS 8
// A number that does not exist, such as a share of nothing.
#define TALLY_NONE INT64_MIN

enum tally_kind {
	TALLY_COUNT, // sorts with the largest first, and has a change under --diff
	TALLY_NUMBER,
	TALLY_TEXT,
	TALLY_PATH, // text shows its last component, where no other path has the same
};

struct tally_column {
	const char *name;  // for --sort, -f and JSON
	const char *title; // NULL unless it is shown
	enum tally_kind kind;
};

struct tally_row {
	int64_t numbers[2][TALLY_MAX_COLUMNS]; // by enum side, then by column
	const char *texts[TALLY_MAX_COLUMNS];
};

struct tally {
	const char *list_key;               // JSON
	const struct tally_column *columns; // ends with a NULL name
	const char *const *default_keys;    // ends with NULL
	GPtrArray *rows;
	GHashTable *by_key;
};

void tally_start(struct tally *tally);
void tally_clear(struct tally *tally);
#define scoped_tally __attribute__((cleanup(tally_clear))) struct tally

// Takes `key`. A new row is all zeros.
struct tally_row *tally_row(struct tally *tally, char *key);
struct error *tally_print(struct tally *tally, const struct options *options,
			  const struct recordings *recordings);

struct error *report_events(const struct options *options);
struct error *report_branches(const struct options *options);

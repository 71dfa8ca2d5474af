// top's rows and columns, for the latest interval or for the whole run.
#pragma once

#include "cmds/options.h"
#include "trace/profile/ranking.h"

#define TOP_CELL_WIDTH 10

// The calls that ended within some time.
struct period {
	struct profile *profile;
	uint64_t duration;
};

struct top_table {
	struct ranking ranking;
	struct period latest, whole;
	GHashTable *whole_rows; // by name, numbered from 1
};

struct top_column {
	const char *title;
	const char *field;                                // of a report: gives the value, and is the sort key
	char *(*format)(uint64_t value, uint64_t period); // NULL for the field's own way
};

extern const struct top_column top_columns[]; // ends with one that has no title

struct error *top_table_init(struct top_table *table, const struct options *options);
void top_table_clear(struct top_table *table);
void top_table_add(struct top_table *table, struct period period); // takes the profile

// Of struct ranked_row, sorted.
GArray *top_table_rows(const struct top_table *table, const struct trace *trace, const struct period *period);
void top_table_sort_by_next(struct top_table *table);
bool top_table_is_sorted_by(const struct top_table *table, const struct top_column *column);

// These are for g_free().
char *top_cell(const struct top_column *column, const struct subject *subject, uint64_t period);
char *top_summary(const struct top_table *table, const struct period *period);

void top_table_print(const struct top_table *table, const struct trace *trace, const struct period *period,
		     size_t max_rows, struct output *out);

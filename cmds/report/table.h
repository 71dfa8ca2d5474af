// The columns that report and graph share, as aligned text (cells.c) or as CSV and JSON (records.c).
#pragma once

#include "cmds/options.h"
#include "trace/profile/ranking.h"

struct table {
	struct output *out;
	enum output_format format;
	struct field_list fields;
	const struct diff_policy *diff; // NULL unless two recordings are compared
	bool shows_source;
	size_t cpu_widths[MAX_FIELDS]; // of those columns; set by table_fit()
};

// Without an output so far: the columns are checked before the long work, and the output opened after it.
struct error *table_init(struct table *table, const struct options *options, const struct field_view *view,
			 const char *fields);

static inline bool table_is_text(const struct table *table)
{
	return table->format == FORMAT_NORMAL || table->format == FORMAT_HTML;
}

void table_fit(struct table *table, const GArray *rows);
char *put_field_value(char *to, enum markup markup, const struct field *field, uint64_t value); // 2 * PUT_MAX
size_t cell_width(const struct table *table, const struct field *field);
void cell_print(const struct table *table, const struct field *field, const struct ranked_row *row);
void cell_print_centred(const struct table *table, const struct field *field, const char *text);
// The name, then whether calls were only counted, and the source line.
void cell_print_name(const struct table *table, const struct ranked_row *row);

// What the rows of a CSV or JSON table are.
struct record_shape {
	const char *list_key;   // JSON
	const char *name_title; // CSV
	bool is_tree;           // each row has an id and its parent's
	bool has_counted;       // some calls were only counted
};

struct record_place {
	size_t id; // from 1, in the order of printing
	size_t parent_id;
};

void records_begin(const struct table *table, const struct record_shape *shape);
void records_add(const struct table *table, const struct record_shape *shape, struct record_place place,
		 const struct ranked_row *row);
void records_end(const struct table *table);

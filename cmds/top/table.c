#include "cmds/top/table.h"

#include <inttypes.h>

#include "cmds/report/table.h"

static char *format_rate(uint64_t calls, uint64_t period)
{
	double rate = (double)calls * NS_PER_SECOND / MAX(period, 1);
	return g_strdup_printf(rate < 10 ? "%.1f" : "%.0f", rate);
}

static char *format_share(uint64_t time, uint64_t period)
{
	return g_strdup_printf("%.1f%%", 100.0 * time / MAX(period, 1));
}

const struct top_column top_columns[] = {
	{ "Self %", "self", format_share },
	{ "Calls/s", "call", format_rate },
	{ "p99", "p99", NULL },
	{ "Self time", "self", NULL },
	{ "Total time", "total", NULL },
	{ "Slowest", "total-max", NULL },
	{ "Calls", "call", NULL },
	{ 0 },
};

static const struct field *field_of(const struct top_column *column)
{
	const struct field *const *field = report_view.fields;
	while (!g_str_equal((*field)->name, column->field))
		field++;
	return *field;
}

struct error *top_table_init(struct top_table *table, const struct options *options)
{
	*table = (struct top_table){ .ranking.keys = { { field_of(top_columns) }, 1 },
				     .latest.profile = g_new0(struct profile, 1),
				     .whole.profile = g_new0(struct profile, 1),
				     .whole_rows = g_hash_table_new(NULL, NULL) };
	return fields_find_keys(&report_view, options->report.sort_keys, &table->ranking.keys);
}

void top_table_clear(struct top_table *table)
{
	profile_destroy(table->latest.profile);
	profile_destroy(table->whole.profile);
	g_hash_table_unref(table->whole_rows);
}

void top_table_add(struct top_table *table, struct period period)
{
	profile_destroy(table->latest.profile);
	table->latest = period;
	table->whole.duration += period.duration;
	struct profile *whole = table->whole.profile;
	whole->rows = g_renew(struct profile_row, whole->rows, whole->count + period.profile->count);
	for (size_t i = 0; i < period.profile->count; i++) {
		const struct profile_row *row = &period.profile->rows[i];
		size_t number =
			GPOINTER_TO_SIZE(g_hash_table_lookup(table->whole_rows, GUINT_TO_POINTER(row->name)));
		if (!number) {
			whole->rows[whole->count] =
				(struct profile_row){ .name = row->name, .function = row->function };
			number = ++whole->count;
			g_hash_table_insert(table->whole_rows, GUINT_TO_POINTER(row->name),
					    GSIZE_TO_POINTER(number));
		}
		stats_merge(&whole->rows[number - 1].stats, &row->stats);
		profile_totals_add(&whole->totals, row->function, &row->stats);
	}
}

GArray *top_table_rows(const struct top_table *table, const struct trace *trace, const struct period *period)
{
	GArray *rows = rows_of_profile(trace, period->profile);
	rows_sort(rows, &table->ranking);
	return rows;
}

// The first column that shows a field stands for it.
static const struct top_column *column_of(const struct field *field)
{
	const struct top_column *column = top_columns;
	while (column->title && field_of(column) != field)
		column++;
	return column;
}

void top_table_sort_by_next(struct top_table *table)
{
	const struct top_column *column = column_of(table->ranking.keys.fields[0]);
	do
		column = column->title && column[1].title ? column + 1 : top_columns;
	while (column_of(field_of(column)) != column);
	table->ranking.keys = (struct field_list){ { field_of(column) }, 1 };
}

bool top_table_is_sorted_by(const struct top_table *table, const struct top_column *column)
{
	return column_of(table->ranking.keys.fields[0]) == column;
}

char *top_cell(const struct top_column *column, const struct subject *subject, uint64_t period)
{
	const struct field *field = field_of(column);
	if (column->format)
		return column->format(field->get(subject), period);
	char text[2 * PUT_MAX];
	return g_strndup(text, put_field_value(text, MARKUP_PLAIN, field, field->get(subject)) - text);
}

char *top_summary(const struct top_table *table, const struct period *period)
{
	uint64_t calls = period->profile->totals.hooked_calls + period->profile->totals.counted_calls;
	g_autofree char *rate = format_rate(calls, period->duration);
	double elapsed = (double)table->whole.duration / NS_PER_SECOND;
	if (period == &table->whole)
		return g_strdup_printf("all %.1f s: %" PRIu64 " calls, %s a second", elapsed, calls, rate);
	return g_strdup_printf("at %.1f s: %s calls a second", elapsed, rate);
}

void top_table_print(const struct top_table *table, const struct trace *trace, const struct period *period,
		     size_t max_rows, struct output *out)
{
	g_autofree char *summary = top_summary(table, period);
	g_autoptr(GArray) rows = top_table_rows(table, trace, period);
	output_printf(out, "# %s\n", summary);
	for (const struct top_column *column = top_columns; column->title; column++)
		output_printf(out, "%*s  ", TOP_CELL_WIDTH, column->title);
	output_text(out, "Function\n");
	for (size_t i = 0; i < MIN(rows->len, max_rows); i++) {
		const struct ranked_row *row = &g_array_index(rows, struct ranked_row, i);
		for (const struct top_column *column = top_columns; column->title; column++) {
			g_autofree char *text = top_cell(column, row_subject(row), period->duration);
			output_printf(out, "%*s  ", TOP_CELL_WIDTH, text);
		}
		cell_print_name(&(struct table){ .out = out }, row);
		output_char(out, '\n');
	}
	if (rows->len > max_rows)
		output_printf(out, "# and %zu more functions\n", rows->len - max_rows);
	output_char(out, '\n');
	output_flush(out);
}

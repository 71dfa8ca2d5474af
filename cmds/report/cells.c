#include <math.h>

#include "cmds/report/table.h"

#define CELL_WIDTH 10
#define CHANGE_WIDTH 11
#define FULL_TIME_WIDTH 35
#define FULL_NUMBER_WIDTH 32
#define MAX_CPU_WIDTH 20
#define MAX_PERCENT 999.99

struct error *table_init(struct table *table, const struct options *options, const struct field_view *view,
			 const char *fields)
{
	*table = (struct table){
		.format = options->common.format,
		.diff = options->report.diff ? &options->report.diff_policy : NULL,
		.shows_source = options->common.srcline && !options->common.task,
	};
	if (table->diff && options->common.task)
		return error_create("--diff compares functions, so it cannot go with --task");
	return fields_select(view, fields, &table->fields);
}

void table_fit(struct table *table, const GArray *rows)
{
	for (size_t i = 0; i < table->fields.count; i++) {
		const struct field *field = table->fields.fields[i];
		for (size_t j = 0; field->kind == FIELD_CPUS && j < rows->len; j++) {
			g_autofree char *text = field_cpu_text(
				field, row_subject(&g_array_index(rows, struct ranked_row, j)));
			table->cpu_widths[i] = MAX(table->cpu_widths[i], MIN(strlen(text), MAX_CPU_WIDTH));
		}
	}
}

static size_t cpu_width(const struct table *table, const struct field *field)
{
	size_t column = 0;
	while (table->fields.fields[column] != field)
		column++;
	return MAX(strlen(field->title), table->cpu_widths[column]);
}

static size_t value_width(const struct field *field)
{
	static const size_t widths[] = {
		[FIELD_TIMESTAMP] = TIMESTAMP_WIDTH, [FIELD_ADDRESS] = 12, [FIELD_TID] = 7
	};
	return widths[field->kind] ? widths[field->kind] : CELL_WIDTH;
}

static bool shows_change(const struct table *table, const struct field *field)
{
	return table->diff && field_has_change(field);
}

size_t cell_width(const struct table *table, const struct field *field)
{
	if (field->kind == FIELD_CPUS)
		return cpu_width(table, field);
	if (!shows_change(table, field))
		return value_width(field);
	if (!table->diff->is_full)
		return CHANGE_WIDTH;
	bool is_short =
		field->kind == FIELD_COUNT || (field->kind == FIELD_DURATION && table->diff->by_percent);
	return is_short ? FULL_NUMBER_WIDTH : FULL_TIME_WIDTH;
}

char *put_field_value(char *to, enum markup markup, const struct field *field, uint64_t value)
{
	if (field->kind == FIELD_DURATION)
		to = put_duration(to, markup, value);
	else if (field->kind == FIELD_TIMESTAMP)
		to = put_timestamp(to, value, 8);
	else if (field->kind == FIELD_ADDRESS)
		to = put_hex_padded(to, value, value_width(field));
	else if (field->kind == FIELD_PERCENT)
		to += g_snprintf(to, PUT_MAX, "%9.2f%%", (double)value / PERCENT_SCALE);
	else
		to = put_uint_padded(to, value, value_width(field));
	return to;
}

static void print_value(struct output *out, const struct field *field, uint64_t value)
{
	output_commit(out, put_field_value(output_reserve(out, PUT_MAX), out->markup, field, value));
}

static enum style change_style(double change, double notable, double large)
{
	if (fabs(change) <= notable)
		return STYLE_NONE;
	if (change > 0)
		return change > large ? STYLE_RED : STYLE_MAGENTA;
	return change < -large ? STYLE_BLUE : STYLE_CYAN;
}

static void print_aligned(struct output *out, size_t width, enum style style, const char *number,
			  const char *unit)
{
	output_spaces(out, width - MIN(width, strlen(number) + strlen(unit)));
	output_styled(out, style, number);
	output_text(out, unit);
}

static void print_time_change(struct output *out, size_t width, int64_t change)
{
	char number[PUT_MAX] = "0", unit[] = " us";
	struct duration_parts parts = duration_split(change < 0 ? -(uint64_t)change : (uint64_t)change);
	if (change) {
		number[0] = change < 0 ? '-' : '+';
		*put_triple(put_literal(put_uint(number + 1, parts.whole), "."), parts.fraction) = '\0';
	}
	memcpy(unit + 1, duration_unit_names[parts.unit], 2);
	print_aligned(out, width, change_style(change, 5 * NS_PER_US, 100 * NS_PER_US), number, unit);
}

static void print_percent_change(struct output *out, size_t width, const struct field *field,
				 const struct ranked_row *row)
{
	double percent = row_change_percent(row, field);
	enum style style = change_style(percent, 3, 30);
	if (!row_has_percent(row, field)) {
		print_aligned(out, width, style, "N/A", " ");
		return;
	}
	char number[PUT_MAX];
	g_snprintf(number, sizeof(number), "%+.2f", CLAMP(percent, -MAX_PERCENT, MAX_PERCENT));
	print_aligned(out, width, style, number, "%");
}

static void print_change(const struct table *table, size_t width, const struct field *field,
			 const struct ranked_row *row)
{
	char number[PUT_MAX];
	int64_t change = row_change(row, field);
	if (field->kind == FIELD_COUNT) {
		*put_int(change < 0 ? number : put_literal(number, "+"), change) = '\0';
		print_aligned(table->out, width, change_style(change, 0, 0), number, "");
	} else if (field->kind == FIELD_PERCENT) {
		g_snprintf(number, sizeof(number), "%+.2f", (double)change / PERCENT_SCALE);
		print_aligned(table->out, width, STYLE_NONE, number, "%pt");
	} else if (table->diff->by_percent) {
		print_percent_change(table->out, width, field, row);
	} else {
		print_time_change(table->out, width, change);
	}
}

static void print_side(struct output *out, const struct field *field, uint64_t value)
{
	if (field->kind == FIELD_DURATION && !value)
		print_aligned(out, CELL_WIDTH, STYLE_NONE, "-", "");
	else
		print_value(out, field, value);
	output_spaces(out, field->kind == FIELD_COUNT ? 1 : 2);
}

void cell_print_centred(const struct table *table, const struct field *field, const char *text)
{
	size_t spare = MAX(cell_width(table, field), strlen(text)) - strlen(text);
	output_printf(table->out, "%*s%s%*s", (int)spare / 2, "", text, (int)(spare - spare / 2), "");
}

void cell_print(const struct table *table, const struct field *field, const struct ranked_row *row)
{
	if (field->kind == FIELD_CPUS) {
		g_autofree char *text = field_cpu_text(field, row_subject(row));
		cell_print_centred(table, field, text);
		return;
	}
	if (!shows_change(table, field)) {
		print_value(table->out, field, field->get(row_subject(row)));
		return;
	}
	size_t width = cell_width(table, field);
	if (table->diff->is_full) {
		print_side(table->out, field, row_value(row, SIDE_BASE, field));
		print_side(table->out, field, row_value(row, SIDE_OTHER, field));
		width -= 2 * (CELL_WIDTH + (field->kind == FIELD_COUNT ? 1 : 2));
	}
	print_change(table, width, field, row);
}

void cell_print_name(const struct table *table, const struct ranked_row *row)
{
	const struct subject *subject = row_subject(row);
	output_name(table->out, subject->name);
	if (row_counted(row))
		output_styled(table->out, STYLE_GRAY, " (counted)");
	g_autofree char *source =
		table->shows_source ? trace_function_source(subject->trace, subject->function) : NULL;
	if (source) {
		g_autofree char *bracketed = g_strdup_printf(" [%s]", source);
		output_styled(table->out, STYLE_GRAY, bracketed);
	}
}

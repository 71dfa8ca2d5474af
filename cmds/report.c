#include "cmds/report/histogram.h"
#include "cmds/report/recordings.h"
#include "cmds/report/table.h"
#include "cmds/report/tally.h"
#include "utils/log.h"

#define TASK_NAME_WIDTH 16

struct report {
	const struct options *options;
	const struct field_view *view;
	const char *averaged; // "total" or "self" under --avg-*, else NULL
	struct table table;
	struct ranking ranking;
	const struct recordings *recordings;
};

static struct error *choose_columns(struct report *report)
{
	const struct options *options = report->options;
	if (options->report.avg_total && options->report.avg_self)
		return error_create(
			"--avg-total and --avg-self exclude each other; -f total-avg,self-avg shows both");
	const char *kind = options->report.avg_total ? "total" : options->report.avg_self ? "self" : NULL;
	if (kind && (options->common.fields || options->common.task)) {
		log_note("--avg-%s has no effect with %s", kind, options->common.task ? "--task" : "-f");
		kind = NULL;
	}
	report->averaged = kind;
	g_autofree char *fields =
		kind ? g_strdup_printf("%s-avg,%s-min,%s-max,%s-stdv", kind, kind, kind, kind)
		     : g_strdup(options->common.fields);
	return table_init(&report->table, options, report->view, fields);
}

static struct error *add_sort_key(struct report *report, const char *word)
{
	static const char *const short_keys[] = { "avg", "min", "max", "stdv", NULL };
	g_autofree char *name = report->averaged && g_strv_contains(short_keys, word)
					? g_strdup_printf("%s-%s", report->averaged, word)
					: g_strdup(word);
	struct field_list *keys = &report->ranking.keys;
	const struct field *key = NULL;
	struct error *err = fields_find_key(report->view, name, &key);
	if (err)
		return err;
	if (key && report->ranking.side == SIDE_CHANGE &&
	    (!field_has_change(key) || key->kind == FIELD_PERCENT))
		return error_create("a diff cannot be sorted by %s", key->name);
	if (key && key->text)
		return error_create("%s has no order; sort by cpu-count", key->name);
	if (keys->count == MAX_FIELDS)
		return error_create("there can be at most %d keys", MAX_FIELDS);
	keys->fields[keys->count++] = key;
	return NULL;
}

static struct error *choose_ranking(struct report *report)
{
	const struct report_options *options = &report->options->report;
	report->ranking = (struct ranking){
		.side = options->diff ? options->sort_column : SIDE_BASE,
		.keeps_sign = options->diff_policy.keeps_sign,
		.by_percent = options->diff_policy.by_percent,
	};
	if (!options->sort_keys)
		return add_sort_key(report, report->averaged ? "avg" : "total");
	struct error *err = NULL;
	for (size_t i = 0; !err && i < options->sort_keys->len; i++)
		err = add_sort_key(report, options->sort_keys->pdata[i]);
	return error_with_status(error_wrap(err, "--sort"), 255);
}

static size_t column_gap(const struct table *table)
{
	return table->diff ? 3 : 2;
}

static void print_heading(const struct table *table, const char *name_title)
{
	int gap = column_gap(table);
	for (size_t i = 0; i < table->fields.count; i++) {
		const struct field *field = table->fields.fields[i];
		bool has_sides = table->diff && table->diff->is_full && field_has_change(field);
		g_autofree char *title = g_strconcat(field->title, has_sides ? " (diff)" : "", NULL);
		output_spaces(table->out, gap);
		if (field->kind == FIELD_CPUS)
			cell_print_centred(table, field, title);
		else
			output_printf(table->out, "%*s", (int)cell_width(table, field), title);
	}
	output_printf(table->out, "%*s%s%s\n", gap, "", name_title, table->shows_source ? " [Source]" : "");
	for (size_t i = 0; i < table->fields.count; i++) {
		g_autofree char *rule = g_strnfill(cell_width(table, table->fields.fields[i]), '=');
		output_printf(table->out, "%*s%s", gap, "", rule);
	}
	output_printf(table->out, "%*s====================\n", gap, "");
}

static void print_row(const struct table *table, const struct ranked_row *row)
{
	for (size_t i = 0; i < table->fields.count; i++) {
		output_spaces(table->out, column_gap(table));
		cell_print(table, table->fields.fields[i], row);
	}
	output_spaces(table->out, column_gap(table));
	cell_print_name(table, row);
	if (row_subject(row)->thread)
		output_spaces(table->out,
			      TASK_NAME_WIDTH - MIN(strlen(row_subject(row)->name), TASK_NAME_WIDTH));
	output_char(table->out, '\n');
}

static struct error *print_rows(struct report *report, GArray *rows, const struct record_shape *shape)
{
	scoped(output) out = NULL;
	struct error *err = options_open_output(report->options, &out);
	if (err)
		return err;
	struct table table = report->table;
	table.out = out;
	table_fit(&table, rows);
	rows_sort(rows, &report->ranking);

	if (table_is_text(&table) && table.diff)
		recordings_print_diff_heading(report->recordings, out);
	if (!table_is_text(&table))
		records_begin(&table, shape);
	else if (table.fields.count)
		print_heading(&table, shape->name_title);
	for (size_t i = 0; i < rows->len; i++) {
		const struct ranked_row *row = &g_array_index(rows, struct ranked_row, i);
		if (table_is_text(&table))
			print_row(&table, row);
		else
			records_add(&table, shape, (struct record_place){ .id = i + 1 }, row);
	}
	records_end(&table);
	return output_finish(out);
}

static struct error *report_threads(struct report *report)
{
	const struct recordings *recordings = report->recordings;
	scoped(thread_profile) profile = NULL;
	struct error *err = thread_profile_collect(recordings->traces[SIDE_BASE], &report->options->filter,
						   recordings->stats_flags, &profile);
	if (err)
		return err;
	recordings_note_caveats(recordings, SIDE_BASE, &profile->totals);
	g_autoptr(GArray) rows = rows_of_threads(profile);
	return print_rows(report, rows,
			  &(struct record_shape){ .list_key = "tasks", .name_title = "Task name" });
}

static struct error *collect(const struct report *report, enum side side, struct profile **ret)
{
	const struct recordings *recordings = report->recordings;
	unsigned flags = recordings->stats_flags | fields_needs(&report->table.fields) |
			 fields_needs(&report->ranking.keys);
	if (flags & STATS_CPUS && !trace_load_cpus(recordings->traces[side]))
		log_note("the cpu-* fields are empty: %s has no scheduling events",
			 trace_path(recordings->traces[side]));
	struct error *err = profile_collect(recordings->traces[side], &report->options->filter, flags, ret);
	if (!err)
		recordings_note_caveats(recordings, side, &(*ret)->totals);
	return err;
}

static struct error *report_functions(struct report *report)
{
	scoped(profile) base = NULL;
	scoped(profile) other = NULL;
	struct error *err = collect(report, SIDE_BASE, &base);
	if (err || (report->table.diff && (err = collect(report, SIDE_OTHER, &other))))
		return err;

	g_autoptr(GArray) rows = rows_of_profile(report->recordings->traces[SIDE_BASE], base);
	if (other)
		rows_add_other(rows, report->recordings->traces[SIDE_OTHER], other);
	struct record_shape shape = {
		.list_key = "functions",
		.name_title = "Function",
		.has_counted = base->totals.counted_calls || (other && other->totals.counted_calls),
	};
	return print_rows(report, rows, &shape);
}

struct error *command_report(struct options *options)
{
	const struct report_options *asked = &options->report;
	if ((asked->events || asked->branches) &&
	    asked->events + !!asked->branches + !!asked->histogram + options->common.task > 1)
		return error_create(
			"--events, --branch, --histogram and --task are different reports; give one of them");
	if (asked->events || asked->branches)
		return asked->events ? report_events(options) : report_branches(options);
	if (options->report.histogram)
		return report_histogram(options);

	struct report report = { .options = options,
				 .view = options->common.task ? &report_task_view : &report_view };
	scoped(recordings) recordings = NULL;
	struct error *err = choose_columns(&report);
	if (err || (err = choose_ranking(&report)) || (err = recordings_open(options, &recordings)))
		return err;
	report.recordings = recordings;
	return options->common.task ? report_threads(&report) : report_functions(&report);
}

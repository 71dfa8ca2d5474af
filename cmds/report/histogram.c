#include "cmds/report/histogram.h"

#include <inttypes.h>

#include "cmds/report/recordings.h"
#include "cmds/report/table.h"
#include "utils/suggest.h"

#define MAX_BARS 32
#define BAR_WIDTH 40
#define SUMMARY_FIELDS "total-min,total-avg,total-max,call,total-max-ts,p50,p90,p99,p999"

// Each bar covers `step` buckets of the histogram.
struct bars {
	const struct histogram *histogram;
	uint32_t first, end, step;
};

struct bar {
	uint64_t from, below, calls;
};

static struct bars choose_bars(const struct call_spread *spread)
{
	uint32_t first = histogram_bucket(spread->total.min), last = histogram_bucket(spread->total.max);
	uint32_t step = 1;
	while (last / step - first / step >= MAX_BARS)
		step *= 2;
	return (struct bars){ &spread->histogram, first - first % step, last + 1, step };
}

static struct bar bar_at(const struct bars *bars, uint32_t bucket)
{
	return (struct bar){
		.from = histogram_bucket_start(bucket),
		.below = histogram_bucket_start(bucket + bars->step),
		.calls = histogram_count(bars->histogram, bucket, bucket + bars->step),
	};
}

static void print_summary(const struct table *table, const struct ranked_row *row)
{
	output_text(table->out, "# Durations of ");
	cell_print_name(table, row);
	output_char(table->out, '\n');
	for (size_t i = 0; i < table->fields.count; i++) {
		const struct field *field = table->fields.fields[i];
		output_printf(table->out, "#  %-*s", (int)(32 - cell_width(table, field)), field->title);
		cell_print(table, field, row);
		output_char(table->out, '\n');
	}
}

static void print_text(const struct table *table, const struct ranked_row *row, const struct bars *bars)
{
	struct output *out = table->out;
	uint64_t tallest = 1, seen = 0, calls = row_subject(row)->stats->spread->count;
	for (uint32_t bucket = bars->first; bucket < bars->end; bucket += bars->step)
		tallest = MAX(tallest, bar_at(bars, bucket).calls);

	print_summary(table, row);
	output_text(out, "\n        From       Below       Calls  Cumulative\n"
			 "  ==========  ==========  ==========  ==========\n");
	for (uint32_t bucket = bars->first; bucket < bars->end; bucket += bars->step) {
		struct bar bar = bar_at(bars, bucket);
		seen += bar.calls;
		output_text(out, bar.from ? "  " : "        0 us");
		if (bar.from)
			output_duration(out, bar.from);
		output_spaces(out, 2);
		output_duration(out, bar.below);
		// Rounded down, so that 100% means all; the bar is rounded up, so that one slow call shows.
		output_printf(out, "  %10" PRIu64 "  %9.2f%%", bar.calls,
			      (double)(uint64_t)(1e4 * seen / calls) / 100);
		g_autofree char *marks = g_strnfill((bar.calls * BAR_WIDTH + tallest - 1) / tallest, '#');
		output_printf(out, "%s%s\n", *marks ? "  " : "", marks);
	}
}

static void print_csv(struct output *out, const char *name, const struct bars *bars)
{
	g_autofree char *cell = escape_csv_cell(name);
	for (uint32_t bucket = bars->first; bucket < bars->end; bucket += bars->step) {
		struct bar bar = bar_at(bars, bucket);
		output_printf(out, "%" PRIu64 ",%" PRIu64 ",%" PRIu64 ",%s\n", bar.from, bar.below, bar.calls,
			      cell);
	}
}

static void print_json(struct output *out, const char *name, const struct bars *bars)
{
	output_text(out, "\n{\"name\":\"");
	output_escaped(out, ESCAPE_JSON, name);
	output_text(out, "\",\"buckets\":[");
	for (uint32_t bucket = bars->first; bucket < bars->end; bucket += bars->step) {
		struct bar bar = bar_at(bars, bucket);
		output_printf(out, "%s{\"from\":%" PRIu64 ",\"below\":%" PRIu64 ",\"calls\":%" PRIu64 "}",
			      bucket == bars->first ? "" : ",", bar.from, bar.below, bar.calls);
	}
	output_text(out, "]}");
}

static void print_all(const struct table *table, const GArray *rows)
{
	if (table->format == FORMAT_CSV)
		output_text(table->out, "#From,Below,Calls,Function\n");
	if (table->format == FORMAT_JSON)
		records_begin(table, &(struct record_shape){ .list_key = "histograms" });
	for (size_t i = 0; i < rows->len; i++) {
		const struct ranked_row *row = &g_array_index(rows, struct ranked_row, i);
		struct bars bars = choose_bars(row_subject(row)->stats->spread);
		if (i && table->format != FORMAT_CSV)
			output_char(table->out, table->format == FORMAT_JSON ? ',' : '\n');
		if (table->format == FORMAT_CSV)
			print_csv(table->out, row_subject(row)->name, &bars);
		else if (table->format == FORMAT_JSON)
			print_json(table->out, row_subject(row)->name, &bars);
		else
			print_text(table, row, &bars);
	}
	records_end(table);
}

static struct error *keep_matching(GArray *rows, const char *wanted, enum pattern_syntax syntax)
{
	scoped(pattern) pattern = pattern_create(wanted, syntax);
	scoped(suggest) suggest = suggest_create(wanted);
	for (size_t i = rows->len; i--;) {
		const struct subject *subject = row_subject(&g_array_index(rows, struct ranked_row, i));
		if (subject->stats->spread && pattern_matches(pattern, subject->name))
			continue;
		if (subject->stats->spread)
			suggest_offer(suggest, subject->name);
		g_array_remove_index_fast(rows, i);
	}
	if (!rows->len)
		return error_create("--histogram: no call of '%s' was timed%s", wanted,
				    suggest_text(suggest));
	struct ranking ranking = { 0 };
	struct error *err = fields_select(&report_view, "total", &ranking.keys);
	rows_sort(rows, &ranking);
	return err;
}

struct error *report_histogram(const struct options *options)
{
	if (options->report.diff || options->common.task)
		return error_create("--histogram cannot go with --diff or --task");
	struct table table;
	scoped(recordings) recordings = NULL;
	scoped(profile) profile = NULL;
	const char *fields = options->common.fields ? options->common.fields : SUMMARY_FIELDS;
	struct error *err = table_init(&table, options, &report_view, fields);
	if (err || (err = recordings_open(options, &recordings)))
		return err;
	struct trace *trace = recordings->traces[SIDE_BASE];
	if ((err = profile_collect(trace, &options->filter,
				   recordings->stats_flags | STATS_HISTOGRAM | fields_needs(&table.fields),
				   &profile)))
		return err;

	g_autoptr(GArray) rows = rows_of_profile(trace, profile);
	scoped(output) out = NULL;
	if ((err = keep_matching(rows, options->report.histogram, options->filter.syntax)) ||
	    (err = options_open_output(options, &out)))
		return err;
	recordings_note_caveats(recordings, SIDE_BASE, &profile->totals);
	table.out = out;
	print_all(&table, rows);
	return output_finish(out);
}

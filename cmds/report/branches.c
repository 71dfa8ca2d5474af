// report --branch
#include "trace/branches.h"

#include "cmds/report/tally.h"
#include "utils/log.h"

// The percentage is that of the second count.
enum {
	COLUMN_FIRST,
	COLUMN_SECOND,
	COLUMN_PERCENT,
	COLUMN_FUNCTION,
	COLUMN_FILE,
	COLUMN_LINE,
	COLUMN_TOTAL,
};

#define COLUMNS(first, second)                                                               \
	{                                                                                    \
		{ first, first, TALLY_COUNT }, { second, second, TALLY_COUNT },              \
			{ "percent", "%", TALLY_COUNT }, { "func", "Function", TALLY_TEXT }, \
			{ "file", "File", TALLY_PATH }, { "line", "Line", TALLY_NUMBER },    \
			{ "total", NULL, TALLY_COUNT },                                      \
		{                                                                            \
			0                                                                    \
		}                                                                            \
	}

static const struct tally_column if_columns[] = COLUMNS("miss", "hit");
static const struct tally_column hint_columns[] = COLUMNS("correct", "incorrect");
static const char *const if_keys[] = { "total", "file", "line", "func", NULL };
static const char *const hint_keys[] = { "percent", "incorrect", "total", "file", "line", "func", NULL };

static void add_branch(struct tally *tally, const struct trace_branch *branch, enum side side,
		       bool is_swapped)
{
	struct tally_row *row =
		tally_row(tally, g_strdup_printf("%u %u %u %s %s", branch->line, branch->kind,
						 branch->ordinal, branch->function, branch->file));
	row->texts[COLUMN_FUNCTION] = branch->function;
	row->texts[COLUMN_FILE] = branch->file;
	row->numbers[SIDE_BASE][COLUMN_LINE] = branch->line;
	int64_t *numbers = row->numbers[side];
	numbers[COLUMN_FIRST] =
		(int64_t)((numbers[COLUMN_FIRST] + branch->counts[is_swapped]) & INT64_MAX / 2);
	numbers[COLUMN_SECOND] =
		(int64_t)((numbers[COLUMN_SECOND] + branch->counts[!is_swapped]) & INT64_MAX / 2);
}

static void add_branches(struct tally *tally, const struct recordings *recordings, bool are_hints,
			 bool judges_hints)
{
	for (size_t side = 0; side < recordings->count; side++) {
		g_autoptr(GArray) branches = trace_branches(recordings->traces[side]);
		for (guint i = 0; i < branches->len; i++) {
			const struct trace_branch *branch = &g_array_index(branches, struct trace_branch, i);
			if ((branch->kind != BRANCH_IF) == are_hints)
				add_branch(tally, branch, side,
					   judges_hints && branch->kind == BRANCH_LIKELY);
		}
	}
}

static void add_percentages(struct tally *tally)
{
	for (guint i = 0; i < tally->rows->len; i++) {
		for (enum side side = SIDE_BASE; side <= SIDE_OTHER; side++) {
			int64_t *numbers = ((struct tally_row *)tally->rows->pdata[i])->numbers[side];
			int64_t total = numbers[COLUMN_TOTAL] =
				numbers[COLUMN_FIRST] + numbers[COLUMN_SECOND];
			numbers[COLUMN_PERCENT] =
				total ? (int64_t)((__int128)numbers[COLUMN_SECOND] * 100 / total)
				      : TALLY_NONE;
		}
	}
}

static void note_filters(const struct options *options)
{
	static const char *const filters[] = { "filter", "notrace",     "caller-filter", "loc-filter",
					       "depth",  "time-filter", "time-range",    "tid" };
	for (size_t i = 0; i < G_N_ELEMENTS(filters); i++)
		if (options_given(options, filters[i]))
			log_note("--%s has no effect with --branch: the counts are those of the whole run",
				 filters[i]);
}

struct error *report_branches(const struct options *options)
{
	bool judges_hints = options->report.branches == BRANCHES_HINTS;
	scoped(recordings) recordings = NULL;
	scoped_tally tally = { .list_key = "branches",
			       .columns = judges_hints ? hint_columns : if_columns,
			       .default_keys = judges_hints ? hint_keys : if_keys };
	tally_start(&tally);
	struct error *err = recordings_open(options, &recordings);
	if (err)
		return err;
	note_filters(options);
	add_branches(&tally, recordings, judges_hints, judges_hints);
	// Hints are the only branches that such a build counts.
	if (!tally.rows->len && !judges_hints)
		add_branches(&tally, recordings, true, false);
	if (!tally.rows->len)
		return error_create("%s has no %s; build the program with %s", options->common.data,
				    judges_hints ? "counts of likely() or unlikely()" : "branch counts",
				    judges_hints
					    ? "-DUFTRACE_PROFILE_BRANCHES and uftrace/branch.h"
					    : "-DUFTRACE_PROFILE_ALL_BRANCHES -include uftrace/branch.h");
	add_percentages(&tally);
	return tally_print(&tally, options, recordings);
}

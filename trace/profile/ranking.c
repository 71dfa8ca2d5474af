#include "trace/profile/ranking.h"

#include <math.h>

#define SHARE_THAT_MATTERS 0.01

static struct subject subject_of(const struct trace *trace, const struct profile_row *row)
{
	return (struct subject){
		.name = row->name, .stats = &row->stats, .trace = trace, .function = row->function
	};
}

GArray *rows_of_profile(const struct trace *trace, const struct profile *profile)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct ranked_row));
	for (size_t i = 0; i < profile->count; i++) {
		struct ranked_row row = { .sides[SIDE_BASE] = subject_of(trace, &profile->rows[i]) };
		g_array_append_val(rows, row);
	}
	return rows;
}

GArray *rows_of_threads(const struct thread_profile *profile)
{
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct ranked_row));
	for (size_t i = 0; i < profile->count; i++) {
		const struct thread_row *thread = &profile->rows[i];
		struct ranked_row row = { .sides[SIDE_BASE] = { .name = thread->last_task->name,
								.thread = thread } };
		g_array_append_val(rows, row);
	}
	return rows;
}

void rows_add_other(GArray *rows, const struct trace *trace, const struct profile *profile)
{
	g_autoptr(GHashTable) row_numbers = g_hash_table_new(g_str_hash, g_str_equal); // from 1
	for (size_t i = 0; i < rows->len; i++) {
		const char *name = row_subject(&g_array_index(rows, struct ranked_row, i))->name;
		g_hash_table_insert(row_numbers, (char *)name, GSIZE_TO_POINTER(i + 1));
	}
	for (size_t i = 0; i < profile->count; i++) {
		size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(row_numbers, profile->rows[i].name));
		if (!number)
			number = g_array_append_vals(rows, &(struct ranked_row){ 0 }, 1)->len;
		g_array_index(rows, struct ranked_row, number - 1).sides[SIDE_OTHER] =
			subject_of(trace, &profile->rows[i]);
	}
}

const struct subject *row_subject(const struct ranked_row *row)
{
	return &row->sides[row->sides[SIDE_BASE].name ? SIDE_BASE : SIDE_OTHER];
}

uint64_t row_value(const struct ranked_row *row, enum side side, const struct field *field)
{
	return row->sides[side].name ? field->get(&row->sides[side]) : 0;
}

int64_t row_change(const struct ranked_row *row, const struct field *field)
{
	return row_value(row, SIDE_OTHER, field) - row_value(row, SIDE_BASE, field);
}

double row_change_percent(const struct ranked_row *row, const struct field *field)
{
	int64_t change = row_change(row, field);
	return change ? 100.0 * change / row_value(row, SIDE_BASE, field) : 0;
}

bool row_has_percent(const struct ranked_row *row, const struct field *field)
{
	return row_value(row, SIDE_BASE, field) && row_value(row, SIDE_OTHER, field);
}

uint64_t row_counted(const struct ranked_row *row)
{
	const struct call_stats *base = row->sides[SIDE_BASE].stats, *other = row->sides[SIDE_OTHER].stats;
	return (base ? base->counted : 0) + (other ? other->counted : 0);
}

// What the change adds up to over the run, in the field's unit.
static double change_weight(const struct ranked_row *row, const struct field *field)
{
	double weight = fabs((double)row_change(row, field));
	if (!field->is_per_call)
		return weight;
	const struct subject *other = &row->sides[SIDE_OTHER];
	return weight * (other->name ? other : &row->sides[SIDE_BASE])->stats->calls;
}

// The size of the run: the longest total time, or else the field's largest value.
static double run_size(const struct ranked_row *row, enum side side, const struct field *field)
{
	if (field->kind == FIELD_DURATION && row->sides[side].name)
		return stats_total(row->sides[side].stats);
	return row_value(row, side, field);
}

static double weight_that_matters(const GArray *rows, const struct field *field)
{
	double largest_size = 0, largest_weight = 0;
	for (size_t i = 0; i < rows->len; i++) {
		const struct ranked_row *row = &g_array_index(rows, struct ranked_row, i);
		largest_size = fmax(largest_size,
				    fmax(run_size(row, SIDE_BASE, field), run_size(row, SIDE_OTHER, field)));
		largest_weight = fmax(largest_weight, change_weight(row, field));
	}
	return fmin(largest_size * SHARE_THAT_MATTERS, largest_weight);
}

struct sorter {
	const struct ranking *ranking;
	double weight_that_matters; // 0 while every row matters
};

static bool matters(const struct sorter *sorter, const struct ranked_row *row)
{
	return !sorter->weight_that_matters ||
	       change_weight(row, sorter->ranking->keys.fields[0]) >= sorter->weight_that_matters;
}

// Larger comes first. A long double holds any timestamp exactly.
static long double sort_value(const struct ranking *ranking, const struct ranked_row *row,
			      const struct field *field)
{
	if (ranking->side != SIDE_CHANGE) {
		long double value = row_value(row, ranking->side, field);
		return field->kind == FIELD_TID ? -value : value;
	}
	bool by_percent = ranking->by_percent && field->kind == FIELD_DURATION;
	long double change = by_percent ? row_change_percent(row, field) : (double)row_change(row, field);
	return ranking->keeps_sign ? change : fabsl(change);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct sorter *sorter = context;
	const struct ranking *ranking = sorter->ranking;
	int order = matters(sorter, right) - matters(sorter, left);
	double left_rank = ((const struct ranked_row *)left)->rank,
	       right_rank = ((const struct ranked_row *)right)->rank;
	if (!order)
		order = (left_rank < right_rank) - (left_rank > right_rank);
	for (size_t i = 0; !order && i < ranking->keys.count; i++) {
		const struct field *key = ranking->keys.fields[i];
		if (!key) {
			order = strcmp(row_subject(left)->name, row_subject(right)->name);
			continue;
		}
		long double a = sort_value(ranking, left, key), b = sort_value(ranking, right, key);
		order = (a < b) - (a > b);
	}
	return order ? order : strcmp(row_subject(left)->name, row_subject(right)->name);
}

void rows_sort(GArray *rows, const struct ranking *ranking)
{
	struct sorter sorter = { .ranking = ranking };
	const struct field *first = ranking->keys.count ? ranking->keys.fields[0] : NULL;
	for (size_t i = 0; i < rows->len; i++) {
		struct ranked_row *row = &g_array_index(rows, struct ranked_row, i);
		row->rank = first ? sort_value(ranking, row, first) : 0;
	}
	g_array_sort_with_data(rows, compare_rows, &sorter);
	if (ranking->side != SIDE_CHANGE || !rows->len || !first)
		return;

	// Percentages of tiny times are noise all the way down; other orders only need a new start.
	sorter.weight_that_matters = weight_that_matters(rows, first);
	if (ranking->by_percent || !matters(&sorter, &g_array_index(rows, struct ranked_row, 0)))
		g_array_sort_with_data(rows, compare_rows, &sorter);
}

#include "trace/profile/ranking.h"

#include <math.h>

#define SHARE_THAT_MATTERS 0.01

static struct subject subject_of(const struct trace *trace, const struct profile_row *row)
{
	return (struct subject){
		.name = name_text(row->name), .stats = &row->stats, .trace = trace, .function = row->function
	};
}

GArray *rows_of_profile(const struct trace *trace, const struct profile *profile)
{
	GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(struct ranked_row), profile->count);
	for (size_t i = 0; i < profile->count; i++) {
		struct ranked_row row = { .sides[SIDE_BASE] = subject_of(trace, &profile->rows[i]) };
		g_array_append_val(rows, row);
	}
	return rows;
}

GArray *rows_of_threads(const struct thread_profile *profile)
{
	GArray *rows = g_array_sized_new(FALSE, FALSE, sizeof(struct ranked_row), profile->count);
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
	g_autofree uint32_t *row_numbers = g_new0(uint32_t, name_limit()); // by name, from 1
	for (size_t i = 0; i < rows->len; i++)
		row_numbers[name_find(row_subject(&g_array_index(rows, struct ranked_row, i))->name)] = i + 1;
	for (size_t i = 0; i < profile->count; i++) {
		size_t number = row_numbers[profile->rows[i].name];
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

// Rows are large, so these are sorted in their place. They settle most comparisons by themselves.
struct sort_entry {
	uint64_t rank; // by the first key
	const char *name;
	uint32_t row;
	bool is_negligible;
};

struct sorter {
	const struct ranking *ranking;
	const struct ranked_row *rows;
};

// Larger comes first.
static uint64_t rank_of(const struct ranking *ranking, const struct ranked_row *row,
			const struct field *field)
{
	if (ranking->side != SIDE_CHANGE) {
		uint64_t value = row_value(row, ranking->side, field);
		return field->kind == FIELD_TID ? ~value : value;
	}
	bool by_percent = ranking->by_percent && field->kind == FIELD_DURATION;
	double change = by_percent ? row_change_percent(row, field) : (double)row_change(row, field);
	// The bits of a positive double are in the order of its value.
	union {
		double real;
		uint64_t bits;
	} size = { fabs(change) };
	return ranking->keeps_sign && change < 0 ? INT64_MAX - size.bits : INT64_MAX + size.bits;
}

static int compare_ranks(uint64_t a, uint64_t b)
{
	return (a < b) - (a > b);
}

static int compare_entries(const void *left, const void *right, void *context)
{
	const struct sort_entry *a = left, *b = right;
	const struct sorter *sorter = context;
	const struct ranking *ranking = sorter->ranking;
	if (a->is_negligible != b->is_negligible)
		return a->is_negligible - b->is_negligible;
	int order = compare_ranks(a->rank, b->rank);
	for (size_t i = 0; !order && i < ranking->keys.count; i++) {
		const struct field *key = ranking->keys.fields[i];
		if (!key)
			order = strcmp(a->name, b->name);
		else if (i)
			order = compare_ranks(rank_of(ranking, &sorter->rows[a->row], key),
					      rank_of(ranking, &sorter->rows[b->row], key));
	}
	return order ? order : strcmp(a->name, b->name);
}

// Percentages of tiny times are noise all the way down; other orders only need a new start.
static bool mark_negligible(const GArray *rows, const struct ranking *ranking, struct sort_entry *entries)
{
	const struct field *field = ranking->keys.fields[0];
	const struct ranked_row *all = (const struct ranked_row *)rows->data;
	double least = weight_that_matters(rows, field);
	if (!ranking->by_percent && change_weight(&all[entries[0].row], field) >= least)
		return false;
	for (size_t i = 0; i < rows->len; i++)
		entries[i].is_negligible = change_weight(&all[entries[i].row], field) < least;
	return true;
}

// Follows each cycle of the permutation, so that the rows need no second copy.
static void reorder(struct ranked_row *rows, struct sort_entry *entries, size_t count)
{
	for (size_t start = 0; start < count; start++) {
		struct ranked_row first = rows[start];
		for (size_t to = start, from; (from = entries[to].row) != to; to = from) {
			rows[to] = from == start ? first : rows[from];
			entries[to].row = to;
		}
	}
}

void rows_sort(GArray *rows, const struct ranking *ranking)
{
	if (!rows->len)
		return;
	struct ranked_row *all = (struct ranked_row *)rows->data;
	struct sorter sorter = { ranking, all };
	const struct field *first = ranking->keys.count ? ranking->keys.fields[0] : NULL;
	g_autofree struct sort_entry *entries = g_new(struct sort_entry, rows->len);
	for (uint32_t i = 0; i < rows->len; i++)
		entries[i] = (struct sort_entry){ first ? rank_of(ranking, &all[i], first) : 0,
						  row_subject(&all[i])->name, i, false };
	g_qsort_with_data(entries, rows->len, sizeof(*entries), compare_entries, &sorter);
	if (ranking->side == SIDE_CHANGE && first && mark_negligible(rows, ranking, entries))
		g_qsort_with_data(entries, rows->len, sizeof(*entries), compare_entries, &sorter);
	reorder(all, entries, rows->len);
}

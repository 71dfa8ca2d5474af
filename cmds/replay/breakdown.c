#include "cmds/replay/breakdown.h"

#include <inttypes.h>

#define MAX_ROWS 10

struct share {
	uint64_t time, calls;
};

struct breakdown {
	struct trace *trace;
	GHashTable *shares; // by name
	uint64_t calls;
};

struct comparison {
	const char *name;
	struct share slow, median;
};

struct breakdown *breakdown_create(struct trace *trace)
{
	struct breakdown *breakdown = g_new(struct breakdown, 1);
	*breakdown = (struct breakdown){ trace, g_hash_table_new_full(NULL, NULL, NULL, g_free), 0 };
	return breakdown;
}

void breakdown_destroy(struct breakdown *breakdown)
{
	if (!breakdown)
		return;
	g_hash_table_unref(breakdown->shares);
	g_free(breakdown);
}

void breakdown_add(struct breakdown *breakdown, const struct event *leave)
{
	const char *name = name_text(trace_function_name_id(breakdown->trace, leave->function));
	struct share *share = g_hash_table_lookup(breakdown->shares, name);
	if (!share) {
		share = g_new0(struct share, 1);
		g_hash_table_insert(breakdown->shares, (void *)name, share);
	}
	share->time += event_self_time(leave);
	share->calls++;
	breakdown->calls++;
}

uint64_t breakdown_calls(const struct breakdown *breakdown)
{
	return breakdown->calls;
}

static struct share share_of(const struct breakdown *breakdown, const char *name)
{
	const struct share *share = g_hash_table_lookup(breakdown->shares, name);
	return share ? *share : (struct share){ 0 };
}

static uint64_t distance(const struct comparison *row)
{
	return MAX(row->slow.time, row->median.time) - MIN(row->slow.time, row->median.time);
}

static int compare_distances(const void *left, const void *right)
{
	const struct comparison *a = left, *b = right;
	if (distance(a) != distance(b))
		return distance(a) < distance(b) ? 1 : -1;
	return a->slow.time != b->slow.time ? (a->slow.time < b->slow.time ? 1 : -1)
					    : strcmp(a->name, b->name);
}

static GArray *compare(const struct breakdown *slow, const struct breakdown *median)
{
	GArray *rows = g_array_new(false, false, sizeof(struct comparison));
	const struct breakdown *sides[] = { slow, median };
	for (size_t side = 0; side < G_N_ELEMENTS(sides); side++) {
		GHashTableIter iterator;
		g_hash_table_iter_init(&iterator, sides[side]->shares);
		for (void *name; g_hash_table_iter_next(&iterator, &name, NULL);) {
			struct comparison row = { name, share_of(slow, name), share_of(median, name) };
			if (!side || !row.slow.calls)
				g_array_append_val(rows, row);
		}
	}
	g_array_sort(rows, compare_distances);
	return rows;
}

static void print_row(const struct comparison *row, struct output *out)
{
	output_text(out, row->slow.time < row->median.time ? " -" : distance(row) ? " +" : "  ");
	output_duration(out, distance(row));
	output_spaces(out, 2);
	output_duration(out, row->slow.time);
	output_spaces(out, 2);
	output_duration(out, row->median.time);
	output_printf(out, "  %10" PRIu64 "  %10" PRIu64 "  ", row->slow.calls, row->median.calls);
	output_name(out, row->name);
	output_char(out, '\n');
}

void breakdown_print_comparison(const struct breakdown *slow, const struct breakdown *median,
				struct output *out)
{
	g_autoptr(GArray) rows = compare(slow, median);
	output_text(out,
		    "  Extra time   Self time   In median       Calls   In median  Function\n"
		    "  ==========  ==========  ==========  ==========  ==========  ====================\n");
	g_autofree char *rest_name = g_strdup_printf("(%u more)", rows->len - MAX_ROWS + 1);
	struct comparison rest = { .name = rest_name };
	for (uint32_t i = 0; i < rows->len; i++) {
		const struct comparison *row = &g_array_index(rows, struct comparison, i);
		if (rows->len <= MAX_ROWS || i < MAX_ROWS - 1) {
			print_row(row, out);
			continue;
		}
		rest.slow =
			(struct share){ rest.slow.time + row->slow.time, rest.slow.calls + row->slow.calls };
		rest.median = (struct share){ rest.median.time + row->median.time,
					      rest.median.calls + row->median.calls };
	}
	if (rows->len > MAX_ROWS)
		print_row(&rest, out);
}

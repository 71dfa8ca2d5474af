#include "cmds/view/tables.h"

#include "cmds/info/facts.h"
#include "cmds/view/detail.h"
#include "trace/profile/comparison.h"

#define BUCKETS_PER_BIN 16 // so four bins double the duration
#define MAX_TREE_NODES 200000
#define SMALL_PATHS_NAME "(smaller paths)"

static void add_fields(struct payload *payload, const char *table, const GArray *rows, enum side side)
{
	static const char *const shown[] = { "total", "self", "call", "total-max", "p50", "p99", NULL };
	for (const struct field *const *field = report_view.fields; *field; field++) {
		if (!g_strv_contains(shown, (*field)->name))
			continue;
		g_autofree char *name = g_strdup_printf("%s.%s", table, (*field)->name);
		struct list *values = payload_numbers(payload, name);
		for (size_t i = 0; i < rows->len; i++)
			list_add(values, row_value(&g_array_index(rows, struct ranked_row, i), side, *field));
	}
}

// Each function has `length` counts, of the bins from `first`.
static void add_histograms(struct payload *payload, const GArray *rows)
{
	struct list *firsts = payload_numbers(payload, "histograms.first");
	struct list *lengths = payload_numbers(payload, "histograms.length");
	struct list *counts = payload_numbers(payload, "histograms.counts");
	uint32_t bin_count = 0;
	for (size_t i = 0; i < rows->len; i++) {
		const struct subject *subject = &g_array_index(rows, struct ranked_row, i).sides[SIDE_BASE];
		const struct call_spread *spread = subject->name ? subject->stats->spread : NULL;
		uint32_t first = spread ? histogram_bucket(spread->total.min) / BUCKETS_PER_BIN : 0;
		uint32_t end = spread ? histogram_bucket(spread->total.max) / BUCKETS_PER_BIN + 1 : 0;
		list_add(firsts, first);
		list_add(lengths, end - first);
		for (uint32_t bin = first; bin < end; bin++)
			list_add(counts, histogram_count(&spread->histogram, bin * BUCKETS_PER_BIN,
							 (bin + 1) * BUCKETS_PER_BIN));
		bin_count = MAX(bin_count, end);
	}
	struct list *starts = payload_numbers(payload, "histograms.binStart");
	for (uint32_t bin = 0; bin <= bin_count; bin++)
		list_add(starts, histogram_bucket_start(bin * BUCKETS_PER_BIN));
}

void tables_add_functions(struct payload *payload, const GArray *rows, bool is_diff)
{
	struct list *modules = payload_texts(payload, "functions.module");
	struct list *sources = payload_texts(payload, "functions.source");
	struct list *off_cpu = payload_numbers(payload, "functions.offCpu");
	struct list *counted = payload_numbers(payload, "functions.counted");
	for (size_t i = 0; i < rows->len; i++) {
		const struct ranked_row *row = &g_array_index(rows, struct ranked_row, i);
		const struct subject *subject = row_subject(row);
		const struct trace_module *module = trace_function(subject->trace, subject->function)->module;
		g_autofree char *source = trace_function_source(subject->trace, subject->function);
		payload_name(payload, name_find(subject->name));
		list_add_text(modules, module ? module->name : NULL);
		list_add_text(sources, source);
		list_add(off_cpu, function_is_off_cpu(subject->function));
		list_add(counted, row_counted(row));
	}
	add_fields(payload, "functions", rows, SIDE_BASE);
	if (is_diff)
		add_fields(payload, "otherFunctions", rows, SIDE_OTHER);
	add_histograms(payload, rows);
}

struct tree_writer {
	struct payload *payload;
	const struct call_tree *tree;
	const struct tree_comparison *comparison; // or NULL
	size_t side_count;
	struct list *depths, *names;
	struct list *calls[2], *totals[2], *selves[2];
};

static const struct call_stats *stats_on(const struct tree_writer *writer, uint32_t id, size_t side)
{
	const struct tree_comparison *comparison = writer->comparison;
	return comparison ? &comparison->sides[side]->nodes[comparison->origins[id][side]].stats
			  : &writer->tree->nodes[id].stats;
}

static uint64_t weight_of(const struct tree_writer *writer, uint32_t id)
{
	return MAX(stats_total(stats_on(writer, id, 0)),
		   stats_total(stats_on(writer, id, writer->side_count - 1)));
}

static void add_node(const struct tree_writer *writer, uint32_t depth, uint32_t name,
		     const struct call_stats sides[2])
{
	list_add(writer->depths, depth);
	list_add(writer->names, payload_name(writer->payload, name));
	for (size_t side = 0; side < writer->side_count; side++) {
		list_add(writer->calls[side], sides[side].calls + sides[side].counted);
		list_add(writer->totals[side], stats_total(&sides[side]));
		list_add(writer->selves[side], stats_self(&sides[side]));
	}
}

// One node stands for all the children that are left out.
static void add_small_children(const struct tree_writer *writer, uint32_t parent, uint64_t threshold)
{
	const struct call_node *nodes = writer->tree->nodes;
	struct call_stats sums[2] = { 0 };
	bool has_any = false;
	for (uint32_t id = nodes[parent].first_child; id != NO_NODE; id = nodes[id].next_sibling) {
		if (weight_of(writer, id) >= threshold)
			continue;
		has_any = true;
		for (size_t side = 0; side < writer->side_count; side++) {
			stats_merge(&sums[side], stats_on(writer, id, side));
			sums[side].self = sums[side].total;
		}
	}
	if (has_any)
		add_node(writer, nodes[parent].depth + 1, name_intern(SMALL_PATHS_NAME), sums);
}

static uint64_t choose_threshold(const struct tree_writer *writer)
{
	struct histogram weights = { 0 };
	for (uint32_t id = 1; id < writer->tree->count; id++)
		histogram_add(&weights, weight_of(writer, id));
	uint64_t threshold = detail_threshold(&weights, MAX_TREE_NODES);
	histogram_clear(&weights);
	return threshold;
}

void tables_add_tree(struct payload *payload, const struct call_tree *base, const struct call_tree *other)
{
	scoped(tree_comparison) comparison = other ? tree_comparison_create(base, other, false) : NULL;
	struct tree_writer writer = {
		.payload = payload,
		.tree = other ? comparison->tree : base,
		.comparison = comparison,
		.side_count = other ? 2 : 1,
		.depths = payload_numbers(payload, "tree.depth"),
		.names = payload_numbers(payload, "tree.name"),
		.calls = { payload_numbers(payload, "tree.calls"),
			   payload_numbers(payload, "otherTree.calls") },
		.totals = { payload_numbers(payload, "tree.total"),
			    payload_numbers(payload, "otherTree.total") },
		.selves = { payload_numbers(payload, "tree.self"),
			    payload_numbers(payload, "otherTree.self") },
	};
	uint64_t threshold = choose_threshold(&writer);
	uint32_t root = call_tree_first_root(writer.tree);
	for (uint32_t id = root; id != NO_NODE;) {
		if (id != root && weight_of(&writer, id) < threshold) {
			id = call_tree_skip(writer.tree, root, id);
			continue;
		}
		const struct call_node *node = &writer.tree->nodes[id];
		struct call_stats sides[2] = { *stats_on(&writer, id, 0), *stats_on(&writer, id, 1) };
		add_node(&writer, node->depth, node->name, sides);
		add_small_children(&writer, id, threshold);
		id = call_tree_next(writer.tree, root, id);
	}
	payload_set_number(payload, "detail.treeThreshold", threshold);
}

static void add_lines(struct list *list, const char *text)
{
	g_auto(GStrv) lines = g_strsplit_set(text ? text : "", "\r\n", -1);
	for (char **line = lines; *line; line++) {
		if (**line)
			list_add_text(list, *line);
	}
}

void tables_add_facts(struct payload *payload, const struct options *options,
		      const struct recordings *recordings, const GPtrArray *caveats)
{
	struct trace *trace = recordings->traces[SIDE_BASE];
	g_autofree char *program = g_path_get_basename(
		trace_session_count(trace) ? trace_session(trace, 0)->executable : trace_path(trace));
	g_autofree char *quoted_path = g_shell_quote(trace_path(trace));
	list_add_text(payload_texts(payload, "recording.program"), program);
	list_add_text(payload_texts(payload, "recording.path"), trace_path(trace));
	list_add_text(payload_texts(payload, "recording.quotedPath"), quoted_path);
	list_add_text(payload_texts(payload, "recording.otherPath"), options->report.diff);

	struct list *labels = payload_texts(payload, "facts.label");
	struct list *values = payload_texts(payload, "facts.value");
	struct list *notes = payload_texts(payload, "notes.text");
	add_lines(notes, trace_note(trace));
	g_autoptr(GArray) facts = info_list_facts(trace);
	for (size_t i = 0; i < facts->len; i++) {
		const struct fact *fact = &g_array_index(facts, struct fact, i);
		if (fact->is_gap) {
			g_autofree char *text = g_strconcat(fact->label, ": ", fact->value, NULL);
			list_add_text(notes, text);
		} else {
			list_add_text(labels, fact->label);
			list_add_text(values, fact->value);
		}
	}
	for (size_t i = 0; i < caveats->len; i++) {
		// A timeline has to show the times that were measured, so view lacks this option.
		g_autoptr(GString) text = g_string_new(caveats->pdata[i]);
		g_string_replace(text, "--compensate", "report --compensate", 1);
		list_add_text(notes, text->str);
	}
}

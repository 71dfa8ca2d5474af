#include "cmds/graph/functions.h"

#include <inttypes.h>

#include "cmds/graph/tree_text.h"

// What a node's children need to know of it. Kept for each level of the current path.
struct level {
	size_t line_length; // of the tree lines in front of them
	size_t id;
};

static struct subject subject_of(const struct trace *trace, const struct call_tree *tree, uint32_t id)
{
	if (id == NO_NODE)
		return (struct subject){ 0 };
	const struct call_node *node = &tree->nodes[id];
	return (struct subject){
		.name = call_node_name(node),
		.stats = &node->stats,
		.trace = trace,
		.function = node->function,
		.session = node->session,
	};
}

static uint64_t calls_of(const struct subject *subject)
{
	return subject->name ? subject->stats->calls + subject->stats->counted : 0;
}

static void print_calls(const struct table *table, const struct ranked_row *row)
{
	uint64_t base = calls_of(&row->sides[SIDE_BASE]), other = calls_of(&row->sides[SIDE_OTHER]);
	output_char(table->out, '(');
	output_uint(table->out, base);
	if (table->diff && other != base) {
		output_name(table->out, " -> ");
		output_uint(table->out, other);
	}
	output_text(table->out, ") ");
}

// An only child sits directly below its parent; each of several gets a branch.
static void print_text(const struct table *table, const struct call_tree *tree, uint32_t id,
		       const struct ranked_row *row, GString *lines)
{
	const struct call_node *node = &tree->nodes[id];
	bool is_first = !node->depth || tree->nodes[node->parent].first_child == id;
	bool is_last = !node->depth || node->next_sibling == NO_NODE;
	if (!is_first)
		tree_print_spacer(table, lines, " | ");
	tree_print_row_start(table, row, lines);
	if (!is_first || !is_last) {
		output_text(table->out, " +-");
		g_string_append(lines, is_last ? "   " : " | ");
	}
	print_calls(table, row);
	cell_print_name(table, row);
	output_char(table->out, '\n');
}

static struct ranked_row row_of(const struct graph_printer *printer, const struct call_tree *tree,
				uint32_t id, const struct tree_comparison *comparison)
{
	struct ranked_row row = { 0 };
	for (size_t side = 0; side < printer->recordings->count; side++) {
		const struct trace *trace = printer->recordings->traces[side];
		row.sides[side] =
			comparison ? subject_of(trace, comparison->sides[side], comparison->origins[id][side])
				   : subject_of(trace, tree, id);
	}
	return row;
}

static void print_nodes(struct graph_printer *printer, const struct call_tree *tree, uint32_t root,
			const struct tree_comparison *comparison)
{
	const struct table *table = printer->table;
	if (table_is_text(table)) {
		output_text(table->out, "========== FUNCTION CALL GRAPH ==========\n");
		tree_print_heading(table, "FUNCTION");
	}
	g_autoptr(GString) lines = g_string_new(NULL);
	g_autoptr(GArray) path = g_array_new(FALSE, TRUE, sizeof(struct level));
	for (uint32_t id = root; id != NO_NODE && !output_failed(table->out);) {
		uint32_t depth = tree->nodes[id].depth;
		struct level *parent = &g_array_index(g_array_set_size(path, depth + 2), struct level, depth);
		struct ranked_row row = row_of(printer, tree, id, comparison);
		printer->printed++;
		if (table_is_text(table))
			print_text(table, tree, id, &row, g_string_truncate(lines, parent->line_length));
		else
			records_add(table, &printer->shape,
				    (struct record_place){ printer->printed, parent->id }, &row);
		parent[1] = (struct level){ lines->len, printer->printed };
		id = depth + 1 == printer->levels ? call_tree_skip(tree, root, id)
						  : call_tree_next(tree, root, id);
	}
	if (table_is_text(table))
		output_char(table->out, '\n');
}

void graph_print_tree(struct graph_printer *printer, const struct call_tree *tree, uint32_t root)
{
	print_nodes(printer, tree, root, NULL);
}

void graph_print_comparison(struct graph_printer *printer, const struct tree_comparison *comparison)
{
	print_nodes(printer, comparison->tree, comparison->root, comparison);
}

static void print_path(struct output *out, const struct trace *trace, const struct call_tree *tree,
		       uint32_t id)
{
	uint32_t length = tree->nodes[id].depth;
	g_autofree const struct call_node **path = g_new(const struct call_node *, length);
	for (uint32_t i = length; i--; id = tree->nodes[id].parent)
		path[i] = &tree->nodes[id];
	for (uint32_t i = 0; i < length; i++) {
		output_printf(out, "   [%u] ", i);
		output_name(out, call_node_name(path[i]));
		output_printf(out, " (%#" PRIx64 ")\n",
			      trace_function_address(trace, trace_session(trace, path[i]->session),
						     path[i]->function));
	}
}

void graph_print_backtraces(const struct graph_printer *printer, const struct call_tree *tree,
			    const GArray *nodes)
{
	struct output *out = printer->table->out;
	output_text(out, "=============== BACKTRACE ===============\n");
	for (uint32_t i = 0; i < nodes->len && !output_failed(out); i++) {
		uint32_t id = g_array_index(nodes, uint32_t, nodes->len - 1 - i);
		const struct call_stats *stats = &tree->nodes[id].stats;
		output_printf(out, " backtrace #%u: hit %" PRIu64 ", time ", i,
			      stats->calls + stats->counted);
		output_duration(out, stats_total(stats));
		output_char(out, '\n');
		print_path(out, printer->recordings->traces[SIDE_BASE], tree, id);
		output_char(out, '\n');
	}
}

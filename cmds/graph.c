#include <inttypes.h>

#include "cmds/graph/functions.h"
#include "cmds/graph/tasks.h"
#include "utils/log.h"
#include "utils/suggest.h"

struct graph {
	const struct options *options;
	const char *function; // or NULL for whole programs
	struct graph_printer printer;
};

static struct error *collect(struct graph *graph, enum side side, struct call_tree **ret)
{
	struct graph_printer *printer = &graph->printer;
	struct filter_options filter = graph->options->filter;
	if (graph->function) {
		// -D counts from the function.
		printer->levels = filter.depth;
		filter.depth = 0;
	}
	unsigned flags = printer->recordings->stats_flags | fields_needs(&printer->table->fields) |
			 (printer->table->diff ? CALL_TREE_ONE_ROOT : 0);
	struct error *err = call_tree_collect(printer->recordings->traces[side], &filter, flags, ret);
	if (err)
		return err;
	recordings_note_caveats(printer->recordings, side, &(*ret)->totals);
	printer->shape.has_counted |= (*ret)->totals.counted_calls > 0;
	return NULL;
}

static void print_title(const struct graph *graph, const struct call_node *root)
{
	struct output *out = graph->printer.table->out;
	const struct trace_session *session =
		trace_session(graph->printer.recordings->traces[SIDE_BASE], root->session);
	output_text(out, "# Function Call Graph for '");
	output_name(out, graph->function ? graph->function : call_node_name(root));
	output_printf(out, "' (session: %016" PRIx64 ")\n", session->cookie);
}

static void print_session(struct graph *graph, const struct call_tree *tree, uint32_t root)
{
	bool is_text = table_is_text(graph->printer.table);
	if (!graph->function) {
		if (is_text)
			print_title(graph, &tree->nodes[root]);
		graph_print_tree(&graph->printer, tree, root);
		return;
	}
	g_autoptr(GArray) calls = call_tree_find_outermost(tree, root, graph->function);
	if (!calls->len)
		return;
	if (is_text) {
		print_title(graph, &tree->nodes[root]);
		graph_print_backtraces(&graph->printer, tree, calls);
	}
	scoped(call_tree) merged = call_tree_merge_nodes(tree, calls);
	graph_print_tree(&graph->printer, merged, call_tree_first_root(merged));
}

static void print_sessions(struct graph *graph, const struct call_tree *tree)
{
	g_autoptr(GSList) newest_first = NULL;
	for (uint32_t root = call_tree_first_root(tree); root != NO_NODE;
	     root = tree->nodes[root].next_sibling)
		newest_first = g_slist_prepend(newest_first, GUINT_TO_POINTER(root));
	for (const GSList *root = newest_first; root; root = root->next)
		print_session(graph, tree, GPOINTER_TO_UINT(root->data));
}

static struct call_tree *focus(const struct graph *graph, const struct call_tree *tree)
{
	if (!graph->function)
		return NULL;
	g_autoptr(GArray) calls = call_tree_find_outermost(tree, call_tree_first_root(tree), graph->function);
	return call_tree_merge_nodes(tree, calls);
}

static void print_diff(struct graph *graph, const struct call_tree *base, const struct call_tree *other)
{
	const struct table *table = graph->printer.table;
	scoped(call_tree) base_part = focus(graph, base);
	scoped(call_tree) other_part = focus(graph, other);
	scoped(tree_comparison) comparison = tree_comparison_create(
		base_part ? base_part : base, other_part ? other_part : other, table->diff->keeps_sign);
	if (comparison->root == NO_NODE)
		return;
	if (table_is_text(table))
		recordings_print_diff_heading(graph->printer.recordings, table->out);
	graph_print_comparison(&graph->printer, comparison);
}

static bool has_filters(const struct filter_options *filter)
{
	return filter->filters || filter->callers || filter->hidden || filter->locations ||
	       filter->triggers || filter->tids || filter->range || filter->threshold || filter->min_size;
}

static void explain_nothing_found(const struct graph *graph, const struct call_tree *tree)
{
	struct output *out = graph->printer.table->out;
	if (table_is_text(graph->printer.table)) {
		output_text(out, "uftrace: cannot find graph for '");
		output_name(out, graph->function);
		output_text(out, has_filters(&graph->options->filter)
					 ? "'\n\t please check your filter settings.\n"
					 : "'\n");
	}
	scoped(suggest) suggest = suggest_create(graph->function);
	g_autoptr(GHashTable) offered = g_hash_table_new(NULL, NULL);
	for (uint32_t i = 1; i < tree->count; i++) {
		if (tree->nodes[i].depth && g_hash_table_add(offered, GUINT_TO_POINTER(tree->nodes[i].name)))
			suggest_offer(suggest, call_node_name(&tree->nodes[i]));
	}
	log_note("'%s' was not called%s", graph->function, suggest_text(suggest));
}

static struct error *graph_functions(const struct options *options, const struct recordings *recordings,
				     const struct table *table)
{
	struct graph graph = {
		.options = options,
		.function = options->arguments[0],
		.printer.table = table,
		.printer.recordings = recordings,
		.printer.shape = { .list_key = "nodes", .name_title = "Function", .is_tree = true },
	};
	scoped(call_tree) base = NULL;
	scoped(call_tree) other = NULL;
	struct error *err = collect(&graph, SIDE_BASE, &base);
	if (err || (table->diff && (err = collect(&graph, SIDE_OTHER, &other))))
		return err;

	if (!table_is_text(table))
		records_begin(table, &graph.printer.shape);
	if (other)
		print_diff(&graph, base, other);
	else
		print_sessions(&graph, base);
	records_end(table);
	if (!graph.printer.printed && graph.function)
		explain_nothing_found(&graph, base);
	else if (!graph.printer.printed)
		log_note("there are no calls to show");
	return NULL;
}

struct error *command_graph(struct options *options)
{
	struct table table;
	scoped(recordings) recordings = NULL;
	scoped(output) out = NULL;
	const struct field_view *view = options->common.task ? &graph_task_view : &graph_view;
	struct error *err = table_init(&table, options, view, options->common.fields);
	if (err || (err = recordings_open(options, &recordings)) ||
	    (err = options_open_output(options, &out)))
		return err;
	table.out = out;
	// The text shows the calls beside each name; rows of data need them as a column.
	if (!table_is_text(&table) && !options->common.task &&
	    (err = fields_find_key(&report_view, "call", &table.fields.fields[table.fields.count++])))
		return err;
	err = options->common.task ? graph_tasks(options, recordings, &table)
				   : graph_functions(options, recordings, &table);
	return err ? err : output_finish(out);
}

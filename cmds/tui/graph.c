#include "cmds/tui/graph.h"

#include <inttypes.h>

#define HOT_SHARE 0.05 // the hot path ends above calls with less of the time than this

// A row's item: a node, or for a caller, the sum of the calls that came through it.
struct branch {
	const struct call_tree *tree;
	const struct call_node *node; // gives the name
	struct call_stats stats;
	const char *remark;
	const struct route *routes; // of a caller
	size_t route_count;
};

// From a call of the function, as a node, up to one of its ancestors.
struct route {
	uint32_t origin, reached;
};

struct graph_pane {
	struct pane pane;
	struct graph_settings settings;
	struct call_tree *callees;
	GPtrArray *sums; // struct call_stats that are not a node's
};

static struct subject branch_subject(const struct graph_pane *graph, const struct branch *branch)
{
	return (struct subject){ .name = call_node_name(branch->node),
				 .stats = &branch->stats,
				 .trace = graph->settings.trace,
				 .function = branch->node->function,
				 .session = branch->node->session };
}

static struct subject row_subject_of(const struct pane *pane, const struct outline_row *row)
{
	return branch_subject((const struct graph_pane *)pane, row->item);
}

static int compare_branches(const void *left, const void *right, void *context)
{
	const struct graph_pane *graph = context;
	const struct field *key = graph->settings.key;
	if (!key)
		return 0;
	struct subject subjects[] = { branch_subject(graph, left), branch_subject(graph, right) };
	uint64_t a = key->get(&subjects[0]), b = key->get(&subjects[1]);
	return (a < b) - (a > b);
}

// Takes the array.
static void add_branches(struct graph_pane *graph, struct outline_row *parent, GArray *array)
{
	size_t count = array->len;
	const struct branch *branches = outline_keep(&graph->pane.outline, g_array_free(array, FALSE));
	struct outline_row *rows = outline_add_children(&graph->pane.outline, parent, count);
	for (size_t i = 0; i < count; i++) {
		const struct branch *branch = rows[i].item = &branches[i];
		rows[i].weight = stats_total(&branch->stats);
		rows[i].can_open =
			branch->routes ? branch->node->depth > 1 : branch->node->first_child != NO_NODE;
	}
}

static struct branch node_branch(const struct call_tree *tree, uint32_t id)
{
	return (struct branch){ .tree = tree, .node = &tree->nodes[id], .stats = tree->nodes[id].stats };
}

// Borrows the routes.
static struct branch caller_branch(struct graph_pane *graph, const struct route *routes, size_t count)
{
	const struct call_tree *tree = graph->settings.tree;
	struct call_stats *sum = g_new0(struct call_stats, 1);
	g_ptr_array_add(graph->sums, sum);
	for (size_t i = 0; i < count; i++)
		stats_merge(sum, &tree->nodes[routes[i].origin].stats);
	return (struct branch){ tree, &tree->nodes[routes->reached], *sum, NULL, routes, count };
}

static int compare_routes(const void *left, const void *right, void *tree)
{
	const struct call_node *nodes = ((const struct call_tree *)tree)->nodes;
	uint32_t a = nodes[((const struct route *)left)->reached].name;
	uint32_t b = nodes[((const struct route *)right)->reached].name;
	return (a > b) - (a < b);
}

static void list_callers(struct graph_pane *graph, const struct branch *callee, GArray *callers)
{
	const struct call_tree *tree = callee->tree;
	struct route *routes = outline_keep(&graph->pane.outline, g_new(struct route, callee->route_count));
	size_t count = 0;
	for (const struct route *route = callee->routes; route < callee->routes + callee->route_count;
	     route++) {
		if (tree->nodes[route->reached].depth > 1)
			routes[count++] = (struct route){ route->origin, tree->nodes[route->reached].parent };
	}
	g_qsort_with_data(routes, count, sizeof(*routes), compare_routes, (void *)tree);
	for (size_t first = 0, end = 1; first < count; end++) {
		if (end < count && !compare_routes(&routes[first], &routes[end], (void *)tree))
			continue;
		struct branch caller = caller_branch(graph, routes + first, end - first);
		g_array_append_val(callers, caller);
		first = end;
	}
}

static void load(struct outline *outline, struct outline_row *row)
{
	struct graph_pane *graph = (struct graph_pane *)outline;
	const struct branch *branch = row->item;
	GArray *children = g_array_new(FALSE, FALSE, sizeof(struct branch));
	if (branch->routes)
		list_callers(graph, branch, children);
	for (uint32_t id = branch->routes ? NO_NODE : branch->node->first_child; id != NO_NODE;
	     id = branch->tree->nodes[id].next_sibling) {
		struct branch child = node_branch(branch->tree, id);
		g_array_append_val(children, child);
	}
	g_array_sort_with_data(children, compare_branches, graph);
	add_branches(graph, row, children);
}

static uint64_t whole_time(const struct graph_pane *graph)
{
	return MAX(stats_total(&graph->settings.tree->nodes[graph->settings.root].stats), 1);
}

static void draw_cells(const struct pane *pane, const struct outline_row *row, struct pen *pen)
{
	const struct graph_pane *graph = (const struct graph_pane *)pane;
	struct subject subject = row ? row_subject_of(pane, row) : (struct subject){ 0 };
	pen_fields(pen, &graph->settings.fields, row ? &subject : NULL, graph->settings.key);
	if (row)
		pen_share(pen, (double)row->weight / whole_time(graph));
	else
		pen_cell(pen, INK_PLAIN, SHARE_WIDTH, "Share");
}

static void draw_label(const struct pane *pane G_GNUC_UNUSED, const struct outline_row *row, struct pen *pen)
{
	const struct branch *branch = row->item;
	pen_printf(pen, INK_FAINT, "(%" PRIu64 ") ", branch->stats.calls + branch->stats.counted);
	pen_name(pen, function_is_off_cpu(branch->node->function) ? INK_EVENT : INK_PLAIN,
		 call_node_name(branch->node));
	pen_text(pen, INK_FAINT, branch->stats.counted ? " (counted)" : "");
	pen_text(pen, INK_ACCENT, branch->remark ? branch->remark : "");
}

static void sum_destroy(void *sum)
{
	stats_clear(sum);
	g_free(sum);
}

static void clear(struct pane *pane)
{
	struct graph_pane *graph = (struct graph_pane *)pane;
	call_tree_destroy(graph->callees);
	g_ptr_array_unref(graph->sums);
}

static const struct pane_type graph_type = {
	.is_tree = true,
	.label_title = "(Calls) Function",
	.hints = "g callers  t slowest call  R report  T replay  ? help",
	.load = load,
	.cells = draw_cells,
	.label = draw_label,
	.subject = row_subject_of,
	.clear = clear,
};

static struct graph_pane *create(const struct graph_settings *settings, const char *name)
{
	struct graph_pane *graph =
		pane_create(&graph_type, sizeof(*graph), g_strdup_printf("graph: %s", name));
	graph->settings = *settings;
	graph->sums = g_ptr_array_new_with_free_func(sum_destroy);
	return graph;
}

static struct outline_row *open_hot_path(struct pane *pane, struct outline_row *row)
{
	uint64_t least = MAX(row->weight * HOT_SHARE, 1);
	for (struct outline_row *child;; row = child) {
		outline_open(&pane->outline, row);
		child = outline_slowest_child(&pane->outline, row);
		if (!child || child->weight < least)
			return row;
	}
}

struct pane *graph_pane_create(const struct graph_settings *settings)
{
	const struct call_tree *tree = settings->tree;
	bool is_empty = settings->root == NO_NODE;
	struct graph_pane *graph =
		create(settings, is_empty ? "no calls" : call_node_name(&tree->nodes[settings->root]));
	struct pane *pane = &graph->pane;
	if (is_empty)
		return pane;
	struct branch root = node_branch(tree, settings->root);
	add_branches(graph, &pane->outline.root,
		     g_array_append_val(g_array_new(FALSE, FALSE, sizeof(root)), root));
	if (tree->count < (uint32_t)screen_height())
		pane_unfold_all(pane, pane->outline.root.children, SIZE_MAX);
	pane_go_to(pane, open_hot_path(pane, pane->outline.root.children));
	return pane;
}

struct pane *function_pane_create(const struct graph_settings *settings, const char *name)
{
	g_autoptr(GArray) nodes = call_tree_find_outermost(settings->tree, settings->root, name);
	if (!nodes->len)
		return NULL;
	struct graph_pane *graph = create(settings, name);
	struct pane *pane = &graph->pane;
	struct route *routes = outline_keep(&pane->outline, g_new(struct route, nodes->len));
	for (size_t i = 0; i < nodes->len; i++)
		routes[i].origin = routes[i].reached = g_array_index(nodes, uint32_t, i);
	graph->callees = call_tree_merge_nodes(settings->tree, nodes);

	struct branch tops[] = { caller_branch(graph, routes, nodes->len),
				 node_branch(graph->callees, call_tree_first_root(graph->callees)) };
	tops[0].remark = " is called from";
	tops[1].remark = " calls";
	add_branches(graph, &pane->outline.root,
		     g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(*tops)), tops, G_N_ELEMENTS(tops)));
	for (size_t i = 0; i < G_N_ELEMENTS(tops); i++)
		open_hot_path(pane, &pane->outline.root.children[i]);
	pane_go_to(pane, &pane->outline.root.children[1]);
	return pane;
}

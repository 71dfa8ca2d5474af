// The call tree for Graphviz and for Mermaid: one edge for each node, labelled with its calls.

#include "cmds/export/export.h"

static const char *root_name(const struct call_tree *tree)
{
	uint32_t root = call_tree_first_root(tree);
	return root == NO_NODE ? "" : call_node_name(&tree->nodes[root]);
}

static void print_dot_string(struct output *out, const char *before, const char *text)
{
	output_text(out, before);
	output_escaped(out, ESCAPE_DOT, text);
	output_char(out, '"');
}

struct error *export_graphviz(struct export *export, const struct call_tree *tree)
{
	struct output *out = export->out;
	print_dot_string(out, "# version\":\"uftrace ", export_info(export, INFO_VERSION));
	print_dot_string(out, "\n# command_line \"", export_info(export, INFO_COMMAND_LINE));
	print_dot_string(out, "\n\ndigraph \"", root_name(tree));
	output_text(out, " { \n");
	for (uint32_t root = call_tree_first_root(tree), id = root;
	     (id = call_tree_next(tree, root, id)) != NO_NODE;) {
		const struct call_node *node = &tree->nodes[id];
		print_dot_string(out, "    \"", call_node_name(&tree->nodes[node->parent]));
		print_dot_string(out, " -> \"", call_node_name(node));
		output_text(out, " [xlabel = \"");
		output_uint(out, node->stats.calls + node->stats.counted);
		output_text(out, "\"]\n");
	}
	output_text(out, "}\n");
	return NULL;
}

// A label is read as HTML, as Mermaid and as Markdown. Mermaid's own "#N;" passes through all three.
static void print_mermaid_node(struct output *out, const struct call_node *node, uint32_t number)
{
	g_autofree char *name = escape_text(ESCAPE_TERMINAL, call_node_name(node));
	char *to = put_literal(put_uint(output_reserve(out, 0), node->depth), "_");
	output_commit(out, put_literal(put_uint(to, number), "[\""));
	for (const char *c = name; *c; c++) {
		if (g_ascii_ispunct(*c) && !strchr("_:.,()", *c))
			output_printf(out, "#%d;", *c);
		else
			output_char(out, *c);
	}
	output_text(out, "\"]");
}

static int compare_first_calls(const void *left, const void *right)
{
	const struct call_node *a = *(const struct call_node *const *)left,
			       *b = *(const struct call_node *const *)right;
	return (a->order > b->order) - (a->order < b->order);
}

// By node: its place in the order of first calls. The root's is 0.
static uint32_t *number_nodes(const struct call_tree *tree)
{
	g_autoptr(GPtrArray) nodes = g_ptr_array_new();
	for (uint32_t id = 1; id < tree->count; id++) {
		if (tree->nodes[id].depth)
			g_ptr_array_add(nodes, &tree->nodes[id]);
	}
	g_ptr_array_sort(nodes, compare_first_calls);
	uint32_t *numbers = g_new0(uint32_t, tree->count);
	for (uint32_t i = 0; i < nodes->len; i++)
		numbers[(struct call_node *)nodes->pdata[i] - tree->nodes] = i + 1;
	return numbers;
}

struct error *export_mermaid(struct export *export, const struct call_tree *tree)
{
	struct output *out = export->out;
	output_text(out, "<!DOCTYPE html>\n<html>\n<head><meta charset=\"utf-8\"><title>Call "
			 "graph</title></head>\n<body>\n"
			 "<h2>Function Call Graph for ");
	output_escaped(out, ESCAPE_HTML, root_name(tree));
	output_text(out, "</h2>\n<div class=\"mermaid\" id=\"meraid_graph\">\nflowchart TB\n");
	g_autofree uint32_t *numbers = number_nodes(tree);
	for (uint32_t root = call_tree_first_root(tree), id = root;
	     (id = call_tree_next(tree, root, id)) != NO_NODE;) {
		const struct call_node *node = &tree->nodes[id];
		output_text(out, "  ");
		print_mermaid_node(out, &tree->nodes[node->parent], numbers[node->parent]);
		output_text(out, " -->|");
		output_uint(out, node->stats.calls + node->stats.counted);
		output_text(out, "| ");
		print_mermaid_node(out, node, numbers[id]);
		output_text(out, ";\n");
	}
	output_text(
		out,
		"</div>\n<script "
		"src=\"https://cdn.jsdelivr.net/npm/mermaid@10.9.3/dist/mermaid.min.js\"></script>\n"
		"<script>\nmermaid.initialize({ securityLevel: 'strict', maxTextSize: 1e9, maxEdges: 1e6,\n"
		"  flowchart: { useMaxWidth: false } });\n</script>\n</body>\n</html>\n");
	return NULL;
}

// Folded stacks, for flamegraph.pl and speedscope: "main;top;nap 5".

#include "cmds/export/export.h"
#include "utils/append.h"

#define MAX_SAMPLES 1000000

static uint64_t choose_sample_time(const struct export *export, const struct call_node *root)
{
	if (export->options->export.sample_time)
		return export->options->export.sample_time;
	double elapsed = g_ascii_strtod(export_info(export, INFO_ELAPSED), NULL) * NS_PER_SECOND;
	if (elapsed <= 0)
		elapsed = stats_total(&root->stats);
	uint64_t sample_time = NS_PER_US;
	while (sample_time < NS_PER_SECOND && elapsed > (double)sample_time * MAX_SAMPLES)
		sample_time *= 10;
	return sample_time;
}

// What a child has beyond its whole samples goes to its parent, so that the sum stays right.
static uint64_t count_samples(const struct call_tree *tree, const struct call_node *node,
			      uint64_t sample_time)
{
	uint64_t time = export_stack_time(node);
	uint32_t child = node->depth < EXPORT_MAX_STACK ? node->first_child : NO_NODE;
	for (; child != NO_NODE; child = tree->nodes[child].next_sibling)
		time += stats_total(&tree->nodes[child].stats) % sample_time;
	return time / sample_time;
}

// Semicolons part the frames, so a name cannot keep its own.
static void append_frame(GString *path, const char *name)
{
	size_t start = path->len;
	append_escaped(path, ESCAPE_TERMINAL, name, strlen(name));
	for (char *at = path->str + start; (at = strchr(at, ';'));)
		*at = ':';
	append_text(path, ";");
}

struct error *export_flame_graph(struct export *export, const struct call_tree *tree)
{
	uint32_t root = call_tree_first_root(tree);
	uint64_t sample_time = choose_sample_time(export, &tree->nodes[root]);
	size_t lengths[EXPORT_MAX_STACK + 1] = { 0 }; // of the path, by depth
	g_autoptr(GString) path = g_string_new(NULL);
	for (uint32_t id = root; (id = export_next_stack(tree, id)) != NO_NODE;) {
		const struct call_node *node = &tree->nodes[id];
		append_frame(g_string_truncate(path, lengths[node->depth - 1]), call_node_name(node));
		lengths[node->depth] = path->len;

		uint64_t samples = count_samples(tree, node, sample_time);
		if (!samples)
			continue;
		output_bytes(export->out, path->str, path->len - 1);
		output_char(export->out, ' ');
		output_uint(export->out, samples);
		output_char(export->out, '\n');
	}
	return NULL;
}

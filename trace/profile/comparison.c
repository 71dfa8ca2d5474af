#include "trace/profile/comparison.h"

static void find_origins(struct tree_comparison *comparison, size_t side)
{
	const struct call_tree *source = comparison->sides[side];
	for (uint32_t id = 1; id < comparison->tree->count; id++) {
		const struct call_node *node = &comparison->tree->nodes[id];
		comparison->origins[id][side] =
			node->depth ? call_tree_find_child(source, comparison->origins[node->parent][side],
							   node->name)
				    : call_tree_first_root(source);
	}
}

static int64_t total_on(const struct tree_comparison *comparison, uint32_t id, size_t side)
{
	return stats_total(&comparison->sides[side]->nodes[comparison->origins[id][side]].stats);
}

struct tree_comparison *tree_comparison_create(const struct call_tree *base, const struct call_tree *other,
					       bool keeps_sign)
{
	struct tree_comparison *comparison = g_new(struct tree_comparison, 1);
	struct call_tree *tree = call_tree_create();
	*comparison = (struct tree_comparison){ .sides = { base, other }, .tree = tree };
	for (size_t side = 0; side < 2; side++) {
		const struct call_tree *source = comparison->sides[side];
		uint32_t root = call_tree_first_root(source);
		if (root != NO_NODE && comparison->root == NO_NODE)
			comparison->root = call_tree_add_root(tree, &source->nodes[root]);
		call_tree_graft(tree, comparison->root, source, root);
	}

	comparison->origins = g_malloc0_n(tree->count, sizeof(*comparison->origins));
	find_origins(comparison, 0);
	find_origins(comparison, 1);
	for (uint32_t id = 1; id < tree->count; id++) {
		int64_t change = total_on(comparison, id, 1) - total_on(comparison, id, 0);
		tree->nodes[id].order = (uint64_t)INT64_MAX - (keeps_sign ? change : ABS(change));
	}
	call_tree_link(tree);
	return comparison;
}

void tree_comparison_destroy(struct tree_comparison *comparison)
{
	if (!comparison)
		return;
	call_tree_destroy(comparison->tree);
	g_free(comparison->origins);
	g_free(comparison);
}

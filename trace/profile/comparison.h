// Two call trees laid over each other, by name. Only the first root of each is used.
#pragma once

#include "trace/profile/call_tree.h"

struct tree_comparison {
	const struct call_tree *sides[2]; // base and other; borrowed
	struct call_tree *tree; // every path of either; the largest change in total time comes first
	uint32_t root;          // NO_NODE if both are empty
	uint32_t (*origins)[2]; // for each node of `tree`: the node on each side, or NO_NODE
};

struct tree_comparison *tree_comparison_create(const struct call_tree *base, const struct call_tree *other,
					       bool keeps_sign);
void tree_comparison_destroy(struct tree_comparison *comparison);
DEFINE_SCOPED(tree_comparison, tree_comparison_destroy)

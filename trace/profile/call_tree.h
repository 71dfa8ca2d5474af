// Calls merged by their path of names. Nodes are numbered, a parent before its children, and nothing
// here recurses, so any depth is safe.
#pragma once

#include "trace/profile/stats.h"

#define NO_NODE 0 // node 0 is the parent of the roots, and never anyone's child or sibling

struct call_node {
	// Those that every call needs come first, to share a cache line.
	uint32_t parent;
	uint32_t name;  // see trace/names.h
	uint64_t order; // among its siblings, lowest first: the time of its earliest call
	struct call_stats stats;
	uint32_t function; // one of those that have this name; FUNCTION_UNKNOWN for a program's root
	uint32_t session;
	uint32_t depth; // 0 for a root
	uint32_t first_child;
	uint32_t next_sibling;
};

struct call_tree {
	struct call_node *nodes;
	uint32_t count;
	struct profile_totals totals;

	uint32_t capacity;
	uint32_t *links; // a hash table from parent and name to child
	uint32_t link_mask, links_per_node;
};

// Beside enum stats_flag.
#define CALL_TREE_ONE_ROOT (1 << 8) // instead of one for each session

// A root is named after its program, counts one call, and has the time of its children.
struct error *call_tree_collect(struct trace *trace, const struct filter_options *filter, unsigned flags,
				struct call_tree **ret);
struct call_tree *call_tree_create(void);
void call_tree_destroy(struct call_tree *tree);
DEFINE_SCOPED(call_tree, call_tree_destroy)

static inline const char *call_node_name(const struct call_node *node)
{
	return name_text(node->name);
}

// The others are its siblings, in the order in which their sessions began.
static inline uint32_t call_tree_first_root(const struct call_tree *tree)
{
	return tree->nodes[NO_NODE].first_child;
}

// Depth first through the subtree of `top`: the node after `node`, or NO_NODE.
uint32_t call_tree_next(const struct call_tree *tree, uint32_t top, uint32_t node);
// The same, but passing over the children of `node`.
uint32_t call_tree_skip(const struct call_tree *tree, uint32_t top, uint32_t node);
uint32_t call_tree_find_child(const struct call_tree *tree, uint32_t parent, uint32_t name);

// The nodes below `root` that have this name and no ancestor with it, as uint32_t, by their first call.
GArray *call_tree_find_outermost(const struct call_tree *tree, uint32_t root, const char *name);
// A tree whose one root is the sum of these nodes; it has no root if there are none.
struct call_tree *call_tree_merge_nodes(const struct call_tree *source, const GArray *nodes);

// For making a tree out of others: add roots, graft subtrees onto them, then link.
uint32_t call_tree_add_root(struct call_tree *tree, const struct call_node *model); // without statistics
// Adds `top` of `source` to `target`, and its descendants to the nodes with the same names below.
void call_tree_graft(struct call_tree *tree, uint32_t target, const struct call_tree *source, uint32_t top);
// Sets first_child and next_sibling. Only once.
void call_tree_link(struct call_tree *tree);

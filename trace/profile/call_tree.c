#include "trace/profile/call_tree.h"

#include <sys/mman.h>

#include "trace/id_table.h"
#include "trace/profile/meter.h"

#define GOLDEN_RATIO 0x9e3779b97f4a7c15U
#define HUGE_ARRAY (4 << 20)
#define FIRST_CAPACITY 256
#define LINKS_PER_LINE 16 // of the cache
#define SPARSE_LINKS (1U << 18)

// Looked up once for every call, which is why this is not a GHashTable. Open addressing; at most half full.
// The first try keeps a node's children together, and near those of its neighbours: cache misses are the main
// cost.
static inline size_t first_link(const struct call_tree *tree, uint32_t parent, uint32_t name)
{
	return ((size_t)parent * tree->links_per_node + name % LINKS_PER_LINE) & tree->link_mask;
}

static inline size_t next_link(const struct call_tree *tree, size_t link, uint32_t parent, uint32_t name)
{
	uint64_t key = name * GOLDEN_RATIO + parent;
	return (link + (key * GOLDEN_RATIO >> 32 | 1)) & tree->link_mask;
}

static inline uint32_t find_child(const struct call_tree *tree, uint32_t parent, uint32_t name)
{
	for (size_t link = first_link(tree, parent, name);; link = next_link(tree, link, parent, name)) {
		uint32_t child = tree->links[link];
		if (G_LIKELY(tree->nodes[child].parent == parent && tree->nodes[child].name == name) ||
		    child == NO_NODE)
			return child;
	}
}

static void link_child(struct call_tree *tree, uint32_t child)
{
	const struct call_node *node = &tree->nodes[child];
	if (node->parent == NO_NODE)
		return;
	size_t link = first_link(tree, node->parent, node->name);
	while (tree->links[link] != NO_NODE)
		link = next_link(tree, link, node->parent, node->name);
	tree->links[link] = child;
}

// Page faults would otherwise take half the time of a large tree.
static void prefer_huge_pages(void *memory, size_t size)
{
	size_t into_page = (uintptr_t)memory % getpagesize();
	if (size >= HUGE_ARRAY)
		madvise((char *)memory - into_page, size + into_page, MADV_HUGEPAGE);
}

static void grow(struct call_tree *tree)
{
	if (tree->capacity > FRAME_TAG_MASK)
		g_error("more than %u distinct call paths; narrow them with -D or -t", FRAME_TAG_MASK);
	tree->capacity = MAX(2 * tree->capacity, FIRST_CAPACITY);
	// A collision costs a mispredicted branch, so the table stays nearly empty while that is cheap.
	size_t links = MAX(2UL * tree->capacity, MIN(16UL * tree->capacity, SPARSE_LINKS));
	tree->link_mask = links - 1;
	tree->links_per_node = MIN(links / tree->capacity, LINKS_PER_LINE / 2);
	tree->nodes = g_renew(struct call_node, tree->nodes, tree->capacity);
	g_free(tree->links);
	tree->links = g_new0(uint32_t, links);
	prefer_huge_pages(tree->nodes, tree->capacity * sizeof(*tree->nodes));
	prefer_huge_pages(tree->links, links * sizeof(*tree->links));
	for (uint32_t i = 1; i < tree->count; i++)
		link_child(tree, i);
}

static uint32_t add_node(struct call_tree *tree, uint32_t parent, uint32_t name, uint32_t function)
{
	if (tree->count == tree->capacity)
		grow(tree);
	uint32_t id = tree->count++;
	tree->nodes[id] = (struct call_node){
		.order = UINT64_MAX,
		.name = name,
		.function = function,
		.session = tree->nodes[parent].session,
		.depth = parent == NO_NODE ? 0 : tree->nodes[parent].depth + 1,
		.parent = parent,
	};
	link_child(tree, id);
	return id;
}

struct call_tree *call_tree_create(void)
{
	struct call_tree *tree = g_new0(struct call_tree, 1);
	grow(tree);
	tree->nodes[tree->count++] = (struct call_node){ 0 };
	return tree;
}

void call_tree_destroy(struct call_tree *tree)
{
	if (!tree)
		return;
	for (uint32_t i = 0; i < tree->count; i++) {
		if (tree->nodes[i].stats.spread)
			stats_clear(&tree->nodes[i].stats);
	}
	g_free(tree->nodes);
	g_free(tree->links);
	g_free(tree);
}

uint32_t call_tree_find_child(const struct call_tree *tree, uint32_t parent, uint32_t name)
{
	return find_child(tree, parent, name);
}

uint32_t call_tree_skip(const struct call_tree *tree, uint32_t top, uint32_t node)
{
	while (node != top && tree->nodes[node].next_sibling == NO_NODE)
		node = tree->nodes[node].parent;
	return node == top ? NO_NODE : tree->nodes[node].next_sibling;
}

uint32_t call_tree_next(const struct call_tree *tree, uint32_t top, uint32_t node)
{
	uint32_t child = tree->nodes[node].first_child;
	return child != NO_NODE ? child : call_tree_skip(tree, top, node);
}

uint32_t call_tree_add_root(struct call_tree *tree, const struct call_node *model)
{
	uint32_t root = add_node(tree, NO_NODE, model->name, model->function);
	tree->nodes[root].session = model->session;
	return root;
}

void call_tree_graft(struct call_tree *tree, uint32_t target, const struct call_tree *source, uint32_t top)
{
	const struct call_node *previous = NULL;
	for (uint32_t id = top; id != NO_NODE; id = call_tree_next(source, top, id)) {
		const struct call_node *node = &source->nodes[id];
		if (previous) {
			for (uint32_t depth = previous->depth; depth >= node->depth; depth--)
				target = tree->nodes[target].parent;
			uint32_t child = call_tree_find_child(tree, target, node->name);
			target =
				child != NO_NODE ? child : add_node(tree, target, node->name, node->function);
		}
		stats_merge(&tree->nodes[target].stats, &node->stats);
		tree->nodes[target].order = MIN(tree->nodes[target].order, node->order);
		previous = node;
	}
}

static int compare_order(const void *left, const void *right, void *nodes)
{
	uint64_t a = ((const struct call_node *)nodes)[*(const uint32_t *)left].order;
	uint64_t b = ((const struct call_node *)nodes)[*(const uint32_t *)right].order;
	return (a > b) - (a < b);
}

static void prepend_child(struct call_node *nodes, uint32_t id)
{
	nodes[id].next_sibling = nodes[nodes[id].parent].first_child;
	nodes[nodes[id].parent].first_child = id;
}

static void sort_children(struct call_node *nodes, uint32_t parent, GArray *scratch)
{
	g_array_set_size(scratch, 0);
	for (uint32_t id = nodes[parent].first_child; id != NO_NODE; id = nodes[id].next_sibling)
		g_array_append_val(scratch, id);
	g_array_sort_with_data(scratch, compare_order, nodes);
	nodes[parent].first_child = NO_NODE;
	for (uint32_t i = scratch->len; i--;)
		prepend_child(nodes, g_array_index(scratch, uint32_t, i));
}

// Most siblings were added in their order already.
void call_tree_link(struct call_tree *tree)
{
	struct call_node *nodes = tree->nodes;
	g_autofree bool *is_unsorted = g_new0(bool, tree->count);
	g_autoptr(GArray) scratch = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	for (uint32_t id = tree->count; id--;) {
		if (is_unsorted[id])
			sort_children(nodes, id, scratch);
		if (id == NO_NODE)
			break;
		prepend_child(nodes, id);
		uint32_t next = nodes[id].next_sibling;
		if (next != NO_NODE && nodes[next].order < nodes[id].order)
			is_unsorted[nodes[id].parent] = true;
	}
}

GArray *call_tree_find_outermost(const struct call_tree *tree, uint32_t root, const char *name)
{
	GArray *found = g_array_new(FALSE, FALSE, sizeof(uint32_t));
	uint32_t wanted = name_find(name);
	for (uint32_t id = root; id != NO_NODE;) {
		bool matches = id != root && tree->nodes[id].name == wanted;
		if (matches)
			g_array_append_val(found, id);
		id = matches ? call_tree_skip(tree, root, id) : call_tree_next(tree, root, id);
	}
	g_array_sort_with_data(found, compare_order, tree->nodes);
	return found;
}

struct call_tree *call_tree_merge_nodes(const struct call_tree *source, const GArray *nodes)
{
	struct call_tree *tree = call_tree_create();
	uint32_t root = nodes->len
				? call_tree_add_root(tree, &source->nodes[g_array_index(nodes, uint32_t, 0)])
				: NO_NODE;
	for (size_t i = 0; i < nodes->len; i++)
		call_tree_graft(tree, root, source, g_array_index(nodes, uint32_t, i));
	call_tree_link(tree);
	return tree;
}

struct collector {
	struct trace *trace;
	const struct walk *walk;
	struct call_tree *tree;
	bool one_root;
	uint32_t *names; // by function id; NO_NAME until first used
	uint32_t name_count;
	GHashTable *roots; // by session
};

static uint32_t root_of(struct collector *collector, const struct trace_session *session)
{
	if (collector->one_root)
		session = trace_session(collector->trace, 0);
	uint32_t root = GPOINTER_TO_UINT(g_hash_table_lookup(collector->roots, session));
	if (root != NO_NODE)
		return root;
	g_autofree char *program = g_path_get_basename(session->executable);
	struct call_node model = { .name = name_intern(program), .session = session->id };
	root = call_tree_add_root(collector->tree, &model);
	collector->tree->nodes[root].order = session->time;
	g_hash_table_insert(collector->roots, (void *)session, GUINT_TO_POINTER(root));
	return root;
}

G_GNUC_NO_INLINE static uint32_t find_or_add_child(struct collector *collector, uint32_t parent,
						   uint32_t function)
{
	if (parent == NO_NODE)
		parent = root_of(collector, walk_task(collector->walk)->session);
	id_table_reach(collector->names, collector->name_count, function);
	uint32_t name = collector->names[function] = trace_function_name_id(collector->trace, function);
	uint32_t child = call_tree_find_child(collector->tree, parent, name);
	return child != NO_NODE ? child : add_node(collector->tree, parent, name, function);
}

// What every event needs, in a local variable so that it can stay in registers.
struct reader {
	struct collector *collector;
	struct meter meter;
	struct call_tree tree; // a copy, for looking up
	const uint32_t *names;
	uint32_t name_count;
};

BURST_INLINE uint32_t child_of(struct reader *reader, const struct frame *caller, uint32_t function,
			       uint64_t time)
{
	uint32_t parent = caller->word & FRAME_TAG_MASK;
	uint32_t child = NO_NODE;
	if (G_LIKELY(function < reader->name_count))
		child = find_child(&reader->tree, parent, reader->names[function]);
	if (G_UNLIKELY(child == NO_NODE)) {
		child = find_or_add_child(reader->collector, parent, function);
		reader->tree = *reader->collector->tree;
		reader->names = reader->collector->names;
		reader->name_count = reader->collector->name_count;
	}
	if (G_UNLIKELY(time < reader->tree.nodes[child].order))
		reader->tree.nodes[child].order = time;
	return child;
}

BURST_INLINE void on_enter(void *reader, struct event *event)
{
	event->frame->word = child_of(reader, event->frame - 1, event->function, event->time);
}

BURST_INLINE void on_leave(void *context, struct event *event)
{
	struct reader *reader = context;
	if (G_UNLIKELY(event->flags & EVENT_INHERITED))
		event->flags |= EVENT_UNCOUNTED;
	meter_add(&reader->meter, event, &reader->tree.nodes[event->frame->word & FRAME_TAG_MASK].stats);
}

BURST_INLINE void read_events(struct collector *collector, struct meter meter, struct walk *walk)
{
	struct reader reader = { .collector = collector, .meter = meter, .tree = *collector->tree };
	struct event event;
	while (walk_next(walk, &event)) {
		if (event.kind == EVENT_ENTER) {
			on_enter(&reader, &event);
		} else if (event.kind == EVENT_LEAVE) {
			on_leave(&reader, &event);
		} else if (event.kind == EVENT_COUNT) {
			// Their callers are unknown: the open call is merely where the count was saved.
			uint32_t node = child_of(&reader, &(struct frame){ .word = NO_NODE }, event.function,
						 event.time);
			reader.tree.nodes[node].stats.counted += event.details->count;
		}
		walk_burst(walk, on_enter, on_leave, &reader);
	}
}

static void sum_up(struct call_tree *tree)
{
	for (uint32_t i = 1; i < tree->count; i++) {
		struct call_node *node = &tree->nodes[i];
		if (node->depth == 0)
			node->stats.calls = 1;
		else
			profile_totals_add(&tree->totals, node->function, &node->stats);
		if (node->depth == 1)
			tree->nodes[node->parent].stats.total += stats_total(&node->stats);
	}
}

struct error *call_tree_collect(struct trace *trace, const struct filter_options *filter, unsigned flags,
				struct call_tree **ret)
{
	scoped(walk) walk = NULL;
	struct error *err =
		walk_create(trace, filter, WALK_ANY_TASK_ORDER | WALK_NO_VALUES | WALK_PROGRESS, &walk);
	if (err)
		return err;
	g_autoptr(GHashTable) roots = g_hash_table_new(NULL, NULL);
	struct collector collector = {
		.trace = trace,
		.walk = walk,
		.tree = call_tree_create(),
		.one_root = flags & CALL_TREE_ONE_ROOT,
		.roots = roots,
	};
	if (collector.one_root && trace_session_count(trace))
		root_of(&collector, NULL);
	// The usual case gets a loop of its own, with no test of the flags.
	if (flags & ~CALL_TREE_ONE_ROOT)
		read_events(&collector, meter_for(trace, flags & ~CALL_TREE_ONE_ROOT), walk);
	else
		read_events(&collector, (struct meter){ 0 }, walk);
	g_free(collector.names);
	sum_up(collector.tree);
	call_tree_link(collector.tree);
	*ret = collector.tree;
	return NULL;
}

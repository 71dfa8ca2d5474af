#include "cmds/graph/tasks.h"

#include "cmds/graph/tree_text.h"

#define PROCESS_SPACER " |    "

// Threads hang from their process's first thread, and that one from the first thread of its parent.
struct task_node {
	struct ranked_row row;
	struct record_place place;
	size_t line_length; // of the tree lines in front of its children
};

static const struct trace_task *task_of(const GNode *node)
{
	return row_subject(&((struct task_node *)node->data)->row)->thread->first_task;
}

static bool is_process(const GNode *node)
{
	return task_of(node)->tid == task_of(node)->pid;
}

// The rows are in the order in which they began, so a reused id finds its latest owner.
static GNode *build_tree(const GArray *rows, struct task_node *nodes)
{
	GNode *top = g_node_new(NULL);
	g_autoptr(GHashTable) process_by_tid = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) last_children = g_hash_table_new(NULL, NULL);
	for (size_t i = 0; i < rows->len; i++) {
		nodes[i].row = g_array_index(rows, struct ranked_row, i);
		GNode *node = g_node_new(&nodes[i]);
		const struct trace_task *task = task_of(node);
		uint32_t parent_tid = is_process(node) ? task->parent_tid : task->pid;
		GNode *process = g_hash_table_lookup(process_by_tid, GUINT_TO_POINTER(parent_tid));
		GNode *parent = process ? process : top;
		g_node_insert_after(parent, g_hash_table_lookup(last_children, parent), node);
		g_hash_table_insert(last_children, parent, node);
		g_hash_table_insert(process_by_tid, GUINT_TO_POINTER(task->tid),
				    is_process(node) ? node : process);
	}
	return top;
}

struct printer {
	const struct table *table;
	GString *lines;
	size_t printed;
};

static void print_text(struct printer *printer, const GNode *node)
{
	const struct table *table = printer->table;
	struct task_node *task = node->data;
	const struct task_node *parent = node->parent->data;
	GString *lines = g_string_truncate(printer->lines, parent ? parent->line_length : 0);
	if (parent && (is_process(node) || (node->prev && is_process(node->prev))))
		tree_print_spacer(table, lines, PROCESS_SPACER);
	tree_print_row_start(table, &task->row, lines);
	if (parent) {
		output_text(table->out, is_process(node) ? " +----" : " +-");
		g_string_append(lines, node->next ? PROCESS_SPACER : "      ");
	}
	task->line_length = lines->len;
	cell_print_name(table, &task->row);
	output_char(table->out, '\n');
}

static const struct record_shape shape = { .list_key = "tasks", .name_title = "Task name", .is_tree = true };

static gboolean print_node(GNode *node, void *context)
{
	struct printer *printer = context;
	struct task_node *task = node->data;
	if (!task)
		return FALSE;
	const struct task_node *parent = node->parent->data;
	task->place = (struct record_place){ ++printer->printed, parent ? parent->place.id : 0 };
	if (table_is_text(printer->table))
		print_text(printer, node);
	else
		records_add(printer->table, &shape, task->place, &task->row);
	return FALSE;
}

struct error *graph_tasks(const struct options *options, const struct recordings *recordings,
			  const struct table *table)
{
	if (options->arguments[0])
		return error_create("--task shows threads, so it cannot go with a function name");
	scoped(thread_profile) profile = NULL;
	struct error *err = thread_profile_collect(recordings->traces[SIDE_BASE], &options->filter,
						   recordings->stats_flags, &profile);
	if (err)
		return err;
	recordings_note_caveats(recordings, SIDE_BASE, &profile->totals);

	if (table_is_text(table)) {
		output_text(table->out, "========== TASK GRAPH ==========\n");
		tree_print_heading(table, "TASK NAME");
	} else {
		records_begin(table, &shape);
	}
	g_autoptr(GArray) rows = rows_of_threads(profile);
	g_autofree struct task_node *nodes = g_new0(struct task_node, rows->len);
	g_autoptr(GNode) top = build_tree(rows, nodes);
	g_autoptr(GString) lines = g_string_new(NULL);
	g_node_traverse(top, G_PRE_ORDER, G_TRAVERSE_ALL, -1, print_node,
			&(struct printer){ table, lines, 0 });
	if (table_is_text(table))
		output_char(table->out, '\n');
	records_end(table);
	return NULL;
}

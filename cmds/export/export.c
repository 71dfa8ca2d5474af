#include "cmds/export/export.h"

#include <inttypes.h>

#include "utils/log.h"

static const struct exporter {
	struct error *(*from_events)(struct export *export, struct walk *walk);
	struct error *(*from_tree)(struct export *export, const struct call_tree *tree);
	unsigned walk_flags;
	bool spells_out_stacks;
	bool is_binary;
	bool is_directory;
} exporters[] = {
	[EXPORT_CHROME] = { .from_events = export_chrome },
	[EXPORT_SPEEDSCOPE] = { .from_events = export_chrome, .walk_flags = WALK_ANY_TASK_ORDER },
	[EXPORT_PERFETTO] = { .from_events = export_perfetto,
			      .walk_flags = WALK_ANY_TASK_ORDER,
			      .is_binary = true },
	[EXPORT_FLAME_GRAPH] = { .from_tree = export_flame_graph, .spells_out_stacks = true },
	[EXPORT_FLAME_SVG] = { .from_tree = export_flame_svg, .spells_out_stacks = true },
	[EXPORT_PPROF] = { .from_tree = export_pprof, .spells_out_stacks = true, .is_binary = true },
	[EXPORT_GRAPHVIZ] = { .from_tree = export_graphviz },
	[EXPORT_MERMAID] = { .from_tree = export_mermaid },
	[EXPORT_CSV] = { .from_events = export_csv, .walk_flags = WALK_ANY_TASK_ORDER },
	[EXPORT_CTF] = { .from_events = export_ctf, .walk_flags = WALK_ANY_TASK_ORDER, .is_directory = true },
	[EXPORT_UFTRACE] = { .from_events = export_uftrace, .is_directory = true },
};

const char *export_info(const struct export *export, enum info_key key)
{
	const char *value = trace_info(export->trace)->values[key];
	return value ? value : "";
}

uint32_t export_next_stack(const struct call_tree *tree, uint32_t node)
{
	uint32_t root = call_tree_first_root(tree);
	return tree->nodes[node].depth < EXPORT_MAX_STACK ? call_tree_next(tree, root, node)
							  : call_tree_skip(tree, root, node);
}

uint64_t export_stack_time(const struct call_node *node)
{
	return node->depth < EXPORT_MAX_STACK ? stats_self(&node->stats) : stats_total(&node->stats);
}

static void note_deep_stacks(const struct call_tree *tree)
{
	uint32_t deepest = 0;
	for (uint32_t i = 1; i < tree->count; i++)
		deepest = MAX(deepest, tree->nodes[i].depth);
	if (deepest > EXPORT_MAX_STACK)
		log_note("calls nest %u deep; the time of those below level %d is shown at that level",
			 deepest, EXPORT_MAX_STACK);
}

static struct error *export_tree(struct export *export, const struct exporter *exporter)
{
	scoped(call_tree) tree = NULL;
	struct error *err =
		call_tree_collect(export->trace, &export->options->filter, CALL_TREE_ONE_ROOT, &tree);
	if (err)
		return err;
	if (exporter->spells_out_stacks)
		note_deep_stacks(tree);
	export->counted_calls = tree->totals.counted_calls;
	return exporter->from_tree(export, tree);
}

static struct error *export_events(struct export *export, const struct exporter *exporter)
{
	scoped(walk) walk = NULL;
	struct error *err = walk_create(export->trace, &export->options->filter,
					exporter->walk_flags | WALK_PROGRESS, &walk);
	return err ? err : exporter->from_events(export, walk);
}

struct error *export_recording(const struct options *options)
{
	const struct exporter *exporter = &exporters[options->export.format];
	if (exporter->is_directory && !options->common.output)
		return error_create("this format is a directory; name it with -o DIR");
	if (exporter->is_binary && !options->common.output && isatty(STDOUT_FILENO))
		return error_create("this format is binary; name a file with -o FILE");
	if (options->export.sample_time && options->export.format != EXPORT_FLAME_GRAPH)
		log_note("--sample-time has no effect without --format=flame-graph");

	scoped(trace) trace = NULL;
	scoped(output) out = NULL;
	struct error *err = trace_open(options->common.data, &options->trace, &trace);
	if (err || (!exporter->is_directory && (err = options_open_output(options, &out))))
		return err;
	g_autoptr(GString) scratch = g_string_new(NULL);
	struct export export = { .options = options, .trace = trace, .out = out, .scratch = scratch };
	if ((err = exporter->from_tree ? export_tree(&export, exporter) : export_events(&export, exporter)))
		return err;
	if (export.counted_calls)
		log_note("%" PRIu64 " calls were counted but not timed; their time is in their callers",
			 export.counted_calls);
	return out ? output_finish(out) : NULL;
}

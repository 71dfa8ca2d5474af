// dump --format: a recording in another tool's format. To add one, give it a row in export.c.
#pragma once

#include "cmds/options.h"
#include "trace/profile/call_tree.h"

// X(id, word)
#define EXPORT_FORMATS(X)                    \
	X(EXPORT_NONE, "normal")             \
	X(EXPORT_CHROME, "chrome")           \
	X(EXPORT_PERFETTO, "perfetto")       \
	X(EXPORT_SPEEDSCOPE, "speedscope")   \
	X(EXPORT_FLAME_GRAPH, "flame-graph") \
	X(EXPORT_FLAME_SVG, "flame-svg")     \
	X(EXPORT_PPROF, "pprof")             \
	X(EXPORT_GRAPHVIZ, "graphviz")       \
	X(EXPORT_MERMAID, "mermaid")         \
	X(EXPORT_CSV, "csv")                 \
	X(EXPORT_CTF, "ctf")                 \
	X(EXPORT_UFTRACE, "uftrace")

enum export_format {
#define X(id, word) id,
	EXPORT_FORMATS(X)
#undef X
};

struct error *export_recording(const struct options *options);

struct export
{
	const struct options *options;
	struct trace *trace;
	struct output *out;     // NULL for a format that is a directory
	uint64_t counted_calls; // that the format had no place for
	GString *scratch;
};

// Formats that follow the events.
struct error *export_chrome(struct export *export, struct walk *walk);
struct error *export_perfetto(struct export *export, struct walk *walk);
struct error *export_csv(struct export *export, struct walk *walk);
struct error *export_ctf(struct export *export, struct walk *walk);
struct error *export_uftrace(struct export *export, struct walk *walk);

// Formats that show the call tree. It has one root, which stands for the program.
struct error *export_flame_graph(struct export *export, const struct call_tree *tree);
struct error *export_flame_svg(struct export *export, const struct call_tree *tree);
struct error *export_pprof(struct export *export, const struct call_tree *tree);
struct error *export_graphviz(struct export *export, const struct call_tree *tree);
struct error *export_mermaid(struct export *export, const struct call_tree *tree);

// A value of the recording's info, or "".
const char *export_info(const struct export *export, enum info_key key);

// Formats that spell out every stack grow with the square of its depth, so they stop here.
#define EXPORT_MAX_STACK 4096

// Depth first below the root, down to EXPORT_MAX_STACK. NO_NODE at the end.
uint32_t export_next_stack(const struct call_tree *tree, uint32_t node);
// Self time; at the deepest level, with the time of all that was cut off.
uint64_t export_stack_time(const struct call_node *node);

// A flame graph as one SVG file. Each frame is a nested <svg>, which clips its own label.

#include <inttypes.h>

#include "cmds/export/export.h"

#define ROW_HEIGHT 17
#define HEADING_HEIGHT 44
#define NARROWEST_SHARE 0.00005 // a tenth of a pixel on a wide screen

static const char style[] = "<style>\n"
			    "text { font: 12px sans-serif; fill: #111; pointer-events: none }\n"
			    ".heading { font-size: 16px } .heading, .hint { text-anchor: middle }\n"
			    ".hint { fill: #666 }\n"
			    ".frame { cursor: pointer } .frame rect { stroke: #fff; stroke-width: .5 }\n"
			    ".frame:hover rect { filter: brightness(.85) }\n"
			    "</style>\n";

static const char script[] =
	"<script><![CDATA[\n"
	"const frames = [...document.querySelectorAll('.frame')].map(element => ({element,\n"
	"  left: parseFloat(element.getAttribute('x')), width: "
	"parseFloat(element.getAttribute('width'))}));\n"
	"function zoom(target) {\n"
	"  for (const frame of frames) {\n"
	"    const place = x => Math.min(Math.max((x - target.left) / target.width * 100, 0), 100);\n"
	"    const left = place(frame.left);\n"
	"    frame.element.setAttribute('x', left + '%');\n"
	"    frame.element.setAttribute('width', place(frame.left + frame.width) - left + '%');\n"
	"  }\n"
	"}\n"
	"for (const frame of frames) frame.element.addEventListener('click', () => zoom(frame));\n"
	"]]></script>\n";

static double share_of(const struct call_tree *tree, uint32_t id)
{
	uint64_t whole = stats_total(&tree->nodes[call_tree_first_root(tree)].stats);
	return whole ? (double)stats_total(&tree->nodes[id].stats) / whole : 0;
}

static uint32_t next_visible(const struct call_tree *tree, uint32_t id)
{
	id = export_next_stack(tree, id);
	while (id != NO_NODE && share_of(tree, id) < NARROWEST_SHARE)
		id = call_tree_skip(tree, call_tree_first_root(tree), id);
	return id;
}

// Warm colours that stay the same for a name; blue for time off the CPU.
static void print_color(struct output *out, const struct call_node *node)
{
	unsigned hash = g_str_hash(call_node_name(node)) * 0x9e3779b1U >> 16;
	unsigned hue = function_is_off_cpu(node->function) ? 210 : 5 + hash % 45;
	output_printf(out, "hsl(%u,%u%%,%u%%)", hue, node->depth ? 90 : 0, 62 + hash / 45 % 12);
}

static void print_frame(struct output *out, const struct call_node *node, double left, double share,
			uint32_t y)
{
	g_autofree char *name = escape_text(ESCAPE_HTML, call_node_name(node));
	g_autofree char *total = duration_text(stats_total(&node->stats));
	g_autofree char *self = duration_text(stats_self(&node->stats));
	output_printf(out, "<svg class=\"frame\" x=\"%.6f%%\" y=\"%u\" width=\"%.6f%%\" height=\"%d\">",
		      100 * left, y, 100 * share, ROW_HEIGHT);
	output_printf(out, "<title>%s\ntotal %s (%.2f%%), self %s, calls %" PRIu64 "</title>", name, total,
		      100 * share, self, node->stats.calls + node->stats.counted);
	output_text(out, "<rect width=\"100%\" height=\"100%\" fill=\"");
	print_color(out, node);
	output_printf(out, "\"/><text x=\"4\" y=\"13\">%s</text></svg>\n", name);
}

static void print_heading(const struct export *export, uint32_t height)
{
	struct output *out = export->out;
	output_printf(out,
		      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"100%%\" height=\"%u\">\n%s",
		      height, style);
	output_text(out, "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n<text class=\"heading\" "
			 "x=\"50%\" y=\"20\">");
	output_escaped(out, ESCAPE_HTML, export_info(export, INFO_COMMAND_LINE));
	output_text(out, "</text>\n<text class=\"hint\" x=\"50%\" y=\"36\">Width is total time. "
			 "Click a frame to zoom, and the bottom one to return.</text>\n");
}

struct error *export_flame_svg(struct export *export, const struct call_tree *tree)
{
	uint32_t root = call_tree_first_root(tree), deepest = 0;
	for (uint32_t id = root; id != NO_NODE; id = next_visible(tree, id))
		deepest = MAX(deepest, tree->nodes[id].depth);
	print_heading(export, HEADING_HEIGHT + (deepest + 1) * ROW_HEIGHT);

	double next_left[EXPORT_MAX_STACK + 2] = { 0 }; // by depth
	for (uint32_t id = root; id != NO_NODE && share_of(tree, id) > 0; id = next_visible(tree, id)) {
		const struct call_node *node = &tree->nodes[id];
		double left = next_left[node->depth];
		print_frame(export->out, node, left, share_of(tree, id),
			    HEADING_HEIGHT + (deepest - node->depth) * ROW_HEIGHT);
		next_left[node->depth] += share_of(tree, id);
		next_left[node->depth + 1] = left;
	}
	output_text(export->out, script);
	output_text(export->out, "</svg>\n");
	return NULL;
}

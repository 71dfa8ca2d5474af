#include <inttypes.h>

#include "cmds/info/facts.h"
#include "cmds/info/listings.h"
#include "cmds/options.h"
#include "trace/host.h"

static void print_fact(struct output *out, const char *prefix, const char *label, const char *value)
{
	if (!value)
		return;
	output_printf(out, "%s%-20s: ", prefix, label);
	output_name(out, value);
	output_char(out, '\n');
}

static void print_section(struct output *out, const GArray *facts, enum info_section section)
{
	for (uint32_t i = 0; i < facts->len; i++) {
		const struct fact *fact = &g_array_index(facts, struct fact, i);
		if (fact->section == section)
			print_fact(out, "# ", fact->label, fact->value);
	}
}

// The user's own lines stay lines.
static void print_note(struct output *out, const char *note)
{
	output_text(out, "#\n# extra note information\n# ======================\n");
	g_autofree char *copy = g_strdup(note);
	for (char *rest = copy, *line; (line = strsep(&rest, "\n")) && (rest || *line);) {
		if (g_str_has_suffix(line, "\r"))
			line[strlen(line) - 1] = '\0';
		output_name(out, line);
		output_char(out, '\n');
	}
}

static void print_recording(struct output *out, const struct trace *trace)
{
	g_autoptr(GArray) facts = info_list_facts(trace);
	output_text(out, "# system information\n# ==================\n");
	print_section(out, facts, INFO_SYSTEM);
	output_text(out, "#\n# process information\n# ===================\n");
	print_section(out, facts, INFO_PROCESS);
	if (trace_note(trace))
		print_note(out, trace_note(trace));
	output_char(out, '\n');
}

static void print_host(struct output *out)
{
	struct info info = { 0 };
	host_describe(&info);
	for (int key = INFO_CPU; key <= INFO_KPTR_RESTRICT; key++) {
		if (key != INFO_LOAD)
			print_fact(out, "", info_label(key), info.values[key]);
	}
	info_clear(&info);
}

struct error *command_info(struct options *options)
{
	const struct info_options *wanted = &options->info;
	bool wants_listing = wanted->symbols || wanted->patches || options->common.task;
	scoped(trace) trace = NULL;
	scoped(output) out = NULL;
	struct error *err = wanted->system && !wants_listing
				    ? NULL
				    : trace_open(options->common.data, &options->trace, &trace);
	if (err || (err = options_open_output(options, &out)))
		return err;

	if (wanted->system)
		print_host(out);
	else if (!wants_listing)
		print_recording(out, trace);
	if (options->common.task)
		info_print_threads(out, trace);
	if (wanted->symbols)
		info_print_symbols(out, trace);
	if (wanted->patches)
		info_print_patches(out, trace);
	return output_finish(out);
}

#include "cmds/replay/flat.h"
#include "cmds/replay/printer.h"

static struct error *replay_all(const struct options *options, struct trace *trace, struct output *out)
{
	scoped(walk) walk = NULL;
	scoped(replay_printer) printer = NULL;
	struct error *err = walk_create(trace, &options->filter,
					options->replay.follow ? WALK_FOLLOW : WALK_PROGRESS, &walk);
	if (err || (err = replay_printer_create(options, trace, walk, out, &printer)))
		return err;
	if (options->replay.flat) {
		flat_print_walk(trace, walk, out);
		return NULL;
	}
	replay_print_heading(printer);
	replay_print_walk(printer, walk);
	return NULL;
}

struct error *command_replay(struct options *options)
{
	scoped(trace) trace = NULL;
	scoped(output) out = NULL;
	options->common.no_pager |= options->replay.follow;
	struct error *err = trace_open(options->common.data, &options->trace, &trace);
	if (err || (err = options_open_output(options, &out)) || (err = replay_all(options, trace, out)))
		return err;
	return output_finish(out);
}

#include "cmds/dump/raw.h"
#include "cmds/export/export.h"

struct error *command_dump(struct options *options)
{
	if (options->export.format != EXPORT_NONE)
		return export_recording(options);

	scoped(trace) trace = NULL;
	scoped(output) out = NULL;
	struct error *err = trace_open(options->common.data, &options->trace, &trace);
	if (err || (err = options_open_output(options, &out)) || (err = dump_raw(options, trace, out)))
		return err;
	return output_finish(out);
}

#include "cmds/record.h"
#include "cmds/script/feed.h"

static struct error *record_first(struct options *options, struct record_result *result)
{
	struct job job;
	struct error *err = record_job_from(options, &job);
	options->filter.was_recorded = true;
	if (!err && options->remote.host)
		return script_refuse_host();
	return err ? err : record_program(&job, result);
}

struct error *command_script(struct options *options)
{
	if (!options->script.path)
		return error_create("name the script to run, as in: uftrace script -S count.py");
	struct record_result recorded = { 0 };
	struct error *err = options->script.records ? record_first(options, &recorded) : NULL;
	scoped(trace) trace = NULL;
	struct script script;
	if (err || (err = trace_open(options->common.data, &options->trace, &trace)) ||
	    (err = script_start(options->script.path, options->arguments, false, &script)))
		return err;
	err = script_has_stopped(&script) ? NULL : script_feed(&script, trace, options, &options->filter, 0);
	scoped(error) outcome = script_finish(&script, !err);
	if (err || outcome)
		return err ? err : g_steal_pointer(&outcome);
	return error_from_status(recorded.exit_status);
}

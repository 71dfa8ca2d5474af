#include "cmds/record.h"
#include "cmds/script/follower.h"
#include "utils/log.h"

static struct error *show(struct options *options)
{
	if (!options->record.shows_report)
		return command_replay(options);
	options->common.banner = "#\n# uftrace report\n#\n";
	struct error *err = command_report(options);
	options->common.banner = "\n#\n# uftrace replay\n#\n";
	return err ? err : command_replay(options);
}

struct error *command_live(struct options *options)
{
	if (options->record.lists_events)
		return command_record(options);
	if (options->record.pid)
		return change_recording(options);
	__attribute__((cleanup(temporary_recording_remove))) char *temporary = NULL;
	struct job job;
	struct error *err = record_job_from(options, &job);
	if (!err && !options->record.keeps_data)
		err = temporary_recording_create(&temporary);
	if (err)
		return err;
	job.is_temporary = temporary;
	options->common.data = job.directory = temporary ? temporary : job.directory;

	struct record_result result;
	if ((err = record_with_script(options, &job, &result)))
		return err;
	if (result.has_data)
		err = show(options);
	else if (!options->record.nop)
		log_note("no call was recorded");
	return err ? err : error_from_status(result.exit_status);
}

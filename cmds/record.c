#include "cmds/record.h"

#include <errno.h>

#include "cmds/script/follower.h"
#include "record/events/list.h"
#include "record/python/launch.h"
#include "record/system/system.h"
#include "trace/write/directory.h"

struct error *record_job_from(const struct options *options, struct job *job)
{
	*job = (struct job){ .directory = options->common.data,
			     .program = options->arguments,
			     .pid = options->record.pid,
			     .command_line = options->argv,
			     .options = &options->record,
			     .filter = options->filter,
			     .values = &options->values,
			     .remote = &options->remote,
			     .system = &options->system,
			     .demangle = options->trace.demangle,
			     .with_syms = options->trace.with_syms,
			     .source_lines = options->common.srcline };
	// Under `live` the options serve the replay as well.
	job->filter.was_recorded = false;
	job->filter.scope = SCOPE_PROGRAM;
	job->filter.hidden = NULL;
	if (job->pid && job->program[0])
		return error_create("name either a program or -p PID, not both");
	if (!job->pid && options->record.attaches_children)
		return error_create("--children needs -p PID; a program's children are traced in any case");
	if (!job->pid && !job->program[0])
		return error_create("name the program to trace, as in: uftrace %s ./a.out",
				    options->command->name);
	job->traces_python = python_is_wanted(job);
	job->filter.no_sched |= job->traces_python;
	return NULL;
}

struct error *temporary_recording_create(char **ret)
{
	g_autofree char *parent = g_build_filename(g_get_tmp_dir(), "uftrace-live-XXXXXX", NULL);
	if (!g_mkdtemp(parent))
		return error_create("cannot create a directory in %s: %s; set TMPDIR", g_get_tmp_dir(),
				    g_strerror(errno));
	*ret = g_build_filename(parent, DEFAULT_DIRECTORY, NULL);
	return NULL;
}

void temporary_recording_remove(char **path)
{
	if (!*path)
		return;
	g_autofree char *parent = g_path_get_dirname(*path);
	directory_remove_recording(*path);
	rmdir(parent);
	g_clear_pointer(path, g_free);
}

static struct error *list_events(const struct options *options)
{
	struct job job;
	scoped(output) out = NULL;
	struct error *err = record_job_from(options, &job);
	if (err || (err = options_open_output(options, &out)) || (err = events_list(&job, out)) ||
	    (job.system->kernel && (err = system_list_events(out))))
		return err;
	return output_finish(out);
}

struct error *command_record(struct options *options)
{
	if (options->record.lists_events)
		return list_events(options);
	struct job job;
	struct record_result result;
	struct error *err = record_job_from(options, &job);
	if (err || (err = record_with_script(options, &job, &result)))
		return err;
	return error_from_status(result.exit_status);
}

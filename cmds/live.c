#include "cmds/record.h"
#include "cmds/script/follower.h"
#include "record/program.h"
#include "utils/log.h"
#include "utils/scratch.h"
#include "utils/suggest.h"

static struct error *show(struct options *options)
{
	if (!options->record.shows_report)
		return command_replay(options);
	options->common.banner = "#\n# uftrace report\n#\n";
	struct error *err = command_report(options);
	options->common.banner = "\n#\n# uftrace replay\n#\n";
	return err ? err : command_replay(options);
}

static struct error *show_temporary(struct options *options, const char *directory)
{
	g_autofree char *parent = g_path_get_dirname(directory);
	scratch_mark(directory);
	scratch_mark(parent);
	struct error *err = show(options);
	scratch_unmark(directory);
	scratch_unmark(parent);
	return err;
}

// With no command named, a first word that is no program either may be a mistyped command.
static struct error *check_first_word(const char *word)
{
	g_autofree char *path = NULL;
	scoped(error) missing = word && !strchr(word, '/') ? program_find(word, &path) : NULL;
	if (!missing || !access(word, F_OK))
		return NULL;
	scoped(suggest) suggest = suggest_create(word);
	for (const struct command *command = commands; command->name; command++)
		suggest_offer(suggest, command->name);
	suggest_offer(suggest, "--help");
	suggest_offer(suggest, "--version");
	const char *nearest = suggest_text(suggest);
	return error_create("'%s' is neither a command nor a program on PATH%s", word,
			    *nearest ? nearest : "; 'uftrace --usage' lists the commands");
}

struct error *command_live(struct options *options)
{
	if (options->record.lists_events)
		return command_record(options);
	if (options->record.pid)
		return change_recording(options);
	__attribute__((cleanup(temporary_recording_remove))) char *temporary = NULL;
	struct job job;
	struct error *err = options->command_was_named ? NULL : check_first_word(options->arguments[0]);
	if (!err)
		err = record_job_from(options, &job);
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
		err = temporary ? show_temporary(options, temporary) : show(options);
	else if (!options->record.nop)
		log_note("no call was recorded");
	return err ? err : error_from_status(result.exit_status);
}

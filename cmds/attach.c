// The commands for a process that is running: attach, snapshot, and live with -p.
#include <stdio.h>

#include "cmds/record.h"
#include "record/live/command.h"
#include "record/live/worker.h"
#include "utils/log.h"
#include "utils/units.h"

static struct error *find_pid(struct options *options)
{
	const char *command = options->command->name, *argument = options->arguments[0];
	uint64_t pid = options->record.pid;
	if (!argument == !pid)
		return error_create("name one process by its id, as in: uftrace %s 1234", command);
	struct error *err = argument ? error_wrap(parse_count(argument, 1, INT32_MAX, &pid),
						  "%s needs a process id", command)
				     : NULL;
	options->record.pid = pid;
	options->arguments += argument != NULL;
	return err;
}

struct error *command_attach(struct options *options)
{
	struct error *err = find_pid(options);
	return err ? err : command_record(options);
}

bool command_is_ptrace_worker(char **argv)
{
	return !g_strcmp0(argv[0], WORKER_NAME);
}

struct error *command_ptrace_worker(void)
{
	return worker_main();
}

struct error *command_snapshot(struct options *options)
{
	g_autofree char *path = NULL;
	struct error *err = find_pid(options);
	if (!err && !(err = live_command_send(options->record.pid,
					      &(struct live_command){ .takes_snapshot = true }, &path)))
		puts(path);
	return err;
}

static struct error *check_changes(const struct options *options)
{
	static const char *const accepted[] = {
		"pid",         "trace",        "disable", "filter",   "notrace",  "caller-filter", "depth",
		"time-filter", "trigger",      "patch",   "unpatch",  "Event",    "match",         "agent",
		"verbose",     "debug-domain", "logfile", "opt-file", "no-pager", "color",         NULL
	};
	if (options->arguments[0])
		return error_create("-p changes a recording that is running, so it has no use for '%s'",
				    options->arguments[0]);
	for (guint i = 0; options->filter.filters && i < options->filter.filters->len; i++)
		if (g_str_has_suffix(options->filter.filters->pdata[i], "@kernel"))
			return error_create("filters of kernel functions are fixed when a recording starts; "
					    "give them there");
	GHashTableIter iterator;
	g_hash_table_iter_init(&iterator, options->given);
	for (gpointer name; g_hash_table_iter_next(&iterator, &name, NULL);)
		if (!g_strv_contains(accepted, name))
			return error_create("--%s cannot change while recording; -p takes --trace, -F, -N, "
					    "-C, -D, -t, -T, -E, -P and -U",
					    (char *)name);
	return NULL;
}

struct error *change_recording(const struct options *options)
{
	bool switches = options_given(options, "trace") || options_given(options, "disable");
	const struct live_command command = { .trace = !switches                    ? TRACE_UNCHANGED
						       : options->filter.starts_off ? TRACE_TURN_OFF
										    : TRACE_TURN_ON,
					      .filter = options->filter,
					      .patches = options->record.patches,
					      .events = options->record.events };
	g_autofree char *reply = NULL;
	struct error *err = check_changes(options);
	if (err || (err = live_command_send(options->record.pid, &command, &reply)))
		return err;
	g_auto(GStrv) notes = g_strsplit(g_strchomp(reply), "\n", -1);
	for (char **note = notes; *note; note++)
		log_note("%s", *note);
	return NULL;
}

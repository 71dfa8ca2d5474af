#include "cmds/help.h"
#include "cmds/options.h"
#include "utils/log.h"
#include "utils/progress.h"

static struct error *run_command(int argc, char **argv)
{
	if (command_is_ptrace_worker(argv))
		return command_ptrace_worker();
	scoped(options) options = NULL;
	struct error *err = options_parse(argv, &options);
	if (err)
		return err;
	const struct common_options *common = &options->common;
	if (argc == 1 || common->help || common->usage || common->version)
		return help_print(options);
	return options->command->run(options);
}

int main(int argc, char **argv)
{
	scoped(error) err = run_command(argc, argv);
	progress_clear();
	if (error_message(err))
		log_fatal(error_message(err));
	return error_exit_status(err);
}

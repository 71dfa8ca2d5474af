#include "cmds/options.h"
#include "record/remote/server.h"

struct error *command_recv(struct options *options)
{
	return server_run(&options->remote, options_given(options, "data") ? options->common.data : ".");
}

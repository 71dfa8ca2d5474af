// A user's script, in either language.
#pragma once

#include "cmds/script/language.h"

struct script {
	const struct language *language;
	struct interpreter *interpreter;
};

// The words of the script's "uftrace-option:" comment, for g_strfreev(); NULL if it has none.
struct error *script_read_options(const char *path, char ***ret);

// Runs the top level and uftrace_begin(). Unless that fails, script_finish() must follow.
struct error *script_start(const char *path, char **words, bool is_recording, struct script *script);
// Calls uftrace_end(), if the script still runs and `is_complete`. The result carries its exit status.
struct error *script_finish(struct script *script, bool is_complete);

static inline bool script_has_stopped(const struct script *script)
{
	return script->interpreter->has_stopped;
}

// What the commands that record have in common.
#pragma once

#include "cmds/options.h"
#include "record/recorder.h"

// The job borrows from `options`. Fails if they name nothing to trace.
struct error *record_job_from(const struct options *options, struct job *job);

// For `live -p`.
struct error *change_recording(const struct options *options);

// A directory for a recording that is read once. Release it with temporary_recording_remove().
struct error *temporary_recording_create(char **ret);
void temporary_recording_remove(char **path);

// Switching tracing, and changing filters and patches, while a recording runs.
#pragma once

#include "record/recorder_state.h"

// Fails if the rules ask for something that the job's other options rule out.
struct error *steering_check(const struct job *job, const struct rules *rules);
// Sets the state that the program starts in.
void steering_begin(struct recorder *recorder);
// Carries out what other uftrace commands have asked for.
void steering_serve(struct recorder *recorder);

// Recording a process that is running already.
#pragma once

#include "record/live/repatch.h"
#include "record/recorder_state.h"

// Opens its program, or says why it cannot be attached to. Nothing is changed yet.
struct error *attach_check(struct recorder *recorder);
struct error *attach_start(struct recorder *recorder);
// Restores the process, and the children that it has made since.
struct error *attach_end(struct recorder *recorder);

// Goes on after a failure, and gives the first.
struct error *repatch_all_processes(struct recorder *recorder, enum repatch_kind kind);

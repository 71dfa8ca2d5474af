// The blocks that describe modules, sessions and tasks.
#pragma once

#include "trace/native/block.h"
#include "trace/store.h"

// How far an id may run ahead of those seen so far, as it does when blocks are missing.
#define MAX_ID_GAP 4096

// Takes the block's memory. False if its contents make no sense; unknown types are skipped.
bool records_load(struct trace *trace, struct block *block);
// Joins the tasks that one thread ran before and after an exec.
void records_link_threads(struct trace *trace);

// The pane with every call in order, a thread at a time.
#pragma once

#include "cmds/tui/pane.h"

struct error *replay_pane_create(const struct options *options, struct trace *trace, struct pane **ret);
// Unfolds the first thread, if nothing is unfolded yet.
void replay_pane_open(struct pane *pane);
// Goes to the call of this name that began at that time.
struct error *replay_pane_show_call(struct pane *pane, const char *name, uint64_t start);
// Goes to the innermost call of the cursor's thread at a time, written as one side of -r is.
struct error *replay_pane_seek(struct pane *pane, const char *time);

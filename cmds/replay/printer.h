// Prints events as replay's indented call tree.
#pragma once

#include "cmds/options.h"
#include "trace/walk.h"

struct replay_printer;

// `walk` supplies the colours that triggers ask for, and must outlive the printer.
struct error *replay_printer_create(const struct options *options, struct trace *trace, struct walk *walk,
				    struct output *out, struct replay_printer **ret);
void replay_printer_destroy(struct replay_printer *printer);
DEFINE_SCOPED(replay_printer, replay_printer_destroy)

void replay_print_heading(const struct replay_printer *printer);
// An entry is held back until the next event shows whether its exit fits on the same line.
void replay_print_event(struct replay_printer *printer, const struct trace_task *task,
			const struct event *event, int depth);
void replay_print_held_entry(struct replay_printer *printer);
void replay_print_walk(struct replay_printer *printer, struct walk *walk);

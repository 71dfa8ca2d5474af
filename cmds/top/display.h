// top on a terminal.
#pragma once

#include "cmds/top/feed.h"
#include "cmds/top/table.h"

struct display;

struct error *display_create(const struct options *options, struct feed *feed, struct top_table *table,
			     struct display **ret);
void display_destroy(struct display *display); // gives the terminal back
DEFINE_SCOPED(display, display_destroy)

// Acts on the keys that were pressed, and draws.
void display_update(struct display *display, bool table_has_changed);

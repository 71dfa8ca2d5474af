// Panes that are lines of text: help, the recording's facts, a source file, and menus.
#pragma once

#include "cmds/tui/pane.h"

// Takes the title, and the lines, which are for g_free().
struct pane *text_pane_create(char *title, GPtrArray *lines);
void text_add_lines(GPtrArray *lines, const char *text, size_t size);
size_t text_pane_index(const struct pane *pane); // of the cursor

struct pane *info_pane_create(const struct trace *trace, const GPtrArray *caveats);
struct error *source_pane_create(const char *path, uint32_t line_number, struct pane **ret);

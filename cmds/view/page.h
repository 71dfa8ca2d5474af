// The HTML file: the sources under page/, with the data inside.
#pragma once

#include "cmds/view/payload.h"

void page_write(const struct payload *payload, struct output *out);
// Whether the file is one that page_write() made, by any version.
bool page_is_ours(const char *path);

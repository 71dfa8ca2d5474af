// The names nearest to one that was not found: offer every candidate, then ask for the text.
#pragma once

#include "utils/scoped.h"

struct suggest;

// `wanted` may be a pattern; its special characters are ignored.
struct suggest *suggest_create(const char *wanted);
void suggest_destroy(struct suggest *suggest);
DEFINE_SCOPED(suggest, suggest_destroy)

void suggest_offer(struct suggest *suggest, const char *name); // copies the name if it is near
// "; did you mean 'a', 'b' or 'c'?", or "" if nothing was near. Lives until the next call.
const char *suggest_text(struct suggest *suggest);

// -E: which markers, probes and tracepoints to record. An item is PROVIDER:NAME, each part a pattern, or one
// pattern for either. "@arg1/s,arg2/x" after it says how to show an SDT probe's arguments. A '!' in front
// leaves events out; the last item that matches decides.
#pragma once

#include "utils/error.h"
#include "utils/pattern.h"

struct event_choice;

struct event_choice *event_choice_create(void);
void event_choice_destroy(struct event_choice *choice);
DEFINE_SCOPED(event_choice, event_choice_destroy)

bool event_item_is_for_kernel(const char *text);
// `items` may be NULL. Those for the kernel are passed over. On an error, none is added.
struct error *event_choice_add(struct event_choice *choice, const GPtrArray *items,
			       enum pattern_syntax syntax);
bool event_choice_is_empty(const struct event_choice *choice);
// If `specs` is not NULL, the matching items' value specs are appended to it.
bool event_choice_matches(struct event_choice *choice, const char *provider, const char *name, GArray *specs);
// Names the items that have matched nothing, and the nearest of the names that were asked about.
void event_choice_report_unmatched(const struct event_choice *choice);

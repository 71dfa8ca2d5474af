// Where one call's time went: the self time of each function that ran inside it.
#pragma once

#include "trace/walk.h"
#include "utils/output.h"

struct breakdown;

struct breakdown *breakdown_create(struct trace *trace);
void breakdown_destroy(struct breakdown *breakdown);
DEFINE_SCOPED(breakdown, breakdown_destroy)

void breakdown_add(struct breakdown *breakdown, const struct event *leave);
uint64_t breakdown_calls(const struct breakdown *breakdown);
// The functions that differ most between the two, as a table.
void breakdown_print_comparison(const struct breakdown *slow, const struct breakdown *median,
				struct output *out);

// What a raw dump says before the records.
#pragma once

#include "trace/trace.h"
#include "utils/output.h"

void dump_print_heading(struct output *out, const struct trace *trace, bool is_verbose);
// Rows of 16 bytes, each with its offset.
void dump_print_bytes(struct output *out, uint64_t offset, const void *bytes, size_t size);

// The columns to the left of replay's call tree.
#pragma once

#include "cmds/options.h"
#include "trace/profile/fields.h"

// What a row says about itself.
struct row {
	const struct trace_task *task;
	uint64_t time;
	uint64_t duration; // 0 leaves it blank
	uint32_t function;
	uint32_t depth;
	bool is_event; // it has no address and no module
	bool is_backtrace;
};

struct columns {
	struct trace *trace;
	struct field_list fields;
	bool are_default; // duration and tid
	uint64_t start_time;
	GArray *previous_times; // by thread
};

extern const struct field_view replay_view;

struct error *columns_init(struct columns *columns, const struct options *options, struct trace *trace);
void columns_clear(struct columns *columns);

void columns_print_heading(const struct columns *columns, struct output *out, bool has_source);
// These end with the bar that comes before the tree, unless there is no column.
void columns_print(struct columns *columns, struct output *out, const struct row *row);
void columns_print_blank(const struct columns *columns, struct output *out);

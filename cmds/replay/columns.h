// The columns to the left of replay's call tree.
#pragma once

#include "cmds/fragments.h"
#include "cmds/options.h"
#include "trace/profile/fields.h"

#define MODULE_WIDTH 16
// The most that one column writes: a name with every byte escaped.
#define COLUMN_MAX (MODULE_WIDTH * ESCAPE_GROWTH + FRAGMENT_STRIDE)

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

// The text that a column showed last.
struct aligned_name {
	const char *name;
	size_t size;
	char text[COLUMN_MAX];
};

struct columns {
	struct trace *trace;
	enum markup markup;
	struct field_list fields;
	bool are_default; // duration and tid
	uint64_t start_time;
	uint64_t *previous_times; // by thread
	uint32_t thread_count;
	struct fragments tids; // by task
	struct aligned_name task, module;
};

extern const struct field_view replay_view;

struct error *columns_init(struct columns *columns, const struct options *options, struct trace *trace,
			   enum markup markup);
void columns_clear(struct columns *columns);

void columns_print_heading(const struct columns *columns, struct output *out, bool has_source);
// These end with the bar that comes before the tree, unless there is no column.
void columns_print(struct columns *columns, struct output *out, const struct row *row);
void columns_print_blank(const struct columns *columns, struct output *out);

#include "cmds/replay/columns.h"

#include "trace/range.h"

#define TASK_NAME_WIDTH 15
#define MODULE_WIDTH 16
#define ADDRESS_WIDTH 12

struct column {
	struct field field;
	void (*print)(struct columns *columns, struct output *out, const struct row *row);
};

static void print_duration(struct columns *columns G_GNUC_UNUSED, struct output *out, const struct row *row)
{
	if (row->is_backtrace)
		output_text(out, " backtrace");
	else
		output_duration(out, row->duration);
}

static void print_tid(struct columns *columns G_GNUC_UNUSED, struct output *out, const struct row *row)
{
	char *to = put_literal(output_reserve(out, 0), "[");
	output_commit(out, put_literal(put_uint_padded(to, row->task->tid, 7), "]"));
}

static void print_address(struct columns *columns, struct output *out, const struct row *row)
{
	if (row->is_event) {
		output_spaces(out, ADDRESS_WIDTH);
		return;
	}
	uint64_t address = trace_function_address(columns->trace, row->task->session, row->function);
	output_commit(out, put_hex_padded(output_reserve(out, 0), address, ADDRESS_WIDTH));
}

static void print_time(struct columns *columns G_GNUC_UNUSED, struct output *out, const struct row *row)
{
	output_commit(out, put_timestamp(output_reserve(out, 0), row->time, 8));
}

static void print_delta(struct columns *columns, struct output *out, const struct row *row)
{
	if (row->task->thread >= columns->previous_times->len)
		g_array_set_size(columns->previous_times, row->task->thread + 1);
	uint64_t *previous = &g_array_index(columns->previous_times, uint64_t, row->task->thread);
	output_duration(out, *previous ? row->time - MIN(*previous, row->time) : 0);
	if (!row->is_backtrace)
		*previous = row->time;
}

static void print_elapsed(struct columns *columns, struct output *out, const struct row *row)
{
	// A recording that is being followed may have been empty when it was opened.
	if (!columns->start_time)
		columns->start_time = trace_start_time(columns->trace);
	output_duration(out, row->time - MIN(columns->start_time, row->time));
}

static void print_right_aligned(struct output *out, const char *name, size_t width)
{
	size_t size = strnlen(name, width);
	char *to = put_spaces(output_reserve(out, width * ESCAPE_GROWTH), width - size);
	output_commit(out, put_escaped(to, markup_escape(out->markup), name, size));
}

static void print_task(struct columns *columns G_GNUC_UNUSED, struct output *out, const struct row *row)
{
	print_right_aligned(out, row->task->name, TASK_NAME_WIDTH);
}

static void print_module(struct columns *columns, struct output *out, const struct row *row)
{
	const char *name = row->is_event ? "" : "[event]";
	if (!row->is_event && !function_is_off_cpu(row->function)) {
		const struct trace_module *module = trace_function(columns->trace, row->function)->module;
		name = module ? module->name : "[unknown]";
	}
	print_right_aligned(out, name, MODULE_WIDTH);
}

#define COLUMN(word, heading, printer, text) \
	(&(const struct column){ { .name = (word), .title = (heading), .help = (text) }, (printer) }.field)

// A title is as wide as its column.
const struct field_view replay_view = {
	.fields =
		(const struct field *const[]){
			COLUMN("duration", " DURATION ", print_duration, "How long the call took"),
			COLUMN("tid", "   TID   ", print_tid, "Thread id"),
			COLUMN("addr", "   ADDRESS  ", print_address, "Where the function was loaded"),
			COLUMN("time", "     TIMESTAMP    ", print_time, "The recording's clock, in seconds"),
			COLUMN("delta", " TIMEDELTA", print_delta, "Time since the thread's previous line"),
			COLUMN("elapsed", "  ELAPSED ", print_elapsed, "Time since the start"),
			COLUMN("task", "      TASK NAME", print_task, "Thread name"),
			COLUMN("module", "     MODULE NAME", print_module,
			       "The file that the function is in"),
			NULL },
	.defaults = "duration,tid",
};

// Unless the user chose the columns, a range puts first the one in which it was given.
static struct error *select_fields(const struct options *options, struct field_list *list)
{
	if (options->common.fields || !options->filter.range)
		return fields_select(&replay_view, options->common.fields, list);
	struct time_range range;
	struct error *err = range_parse(options->filter.range, 0, &range);
	if (err || (err = fields_select(&replay_view, range.is_elapsed ? "+elapsed" : "+time", list)))
		return err;
	*list = (struct field_list){ { list->fields[2], list->fields[0], list->fields[1] }, 3 };
	return NULL;
}

struct error *columns_init(struct columns *columns, const struct options *options, struct trace *trace)
{
	*columns = (struct columns){ .trace = trace,
				     .previous_times = g_array_new(false, true, sizeof(uint64_t)) };
	struct error *err = select_fields(options, &columns->fields);
	columns->are_default = columns->fields.count == 2 &&
			       columns->fields.fields[0] == replay_view.fields[0] &&
			       columns->fields.fields[1] == replay_view.fields[1];
	return err;
}

void columns_clear(struct columns *columns)
{
	g_clear_pointer(&columns->previous_times, g_array_unref);
}

void columns_print_heading(const struct columns *columns, struct output *out, bool has_source)
{
	if (!columns->fields.count)
		return;
	for (size_t i = 0; i < columns->fields.count; i++) {
		output_char(out, i ? ' ' : '#');
		output_text(out, columns->fields.fields[i]->title);
	}
	output_text(out, "   FUNCTION");
	if (has_source)
		output_styled(out, STYLE_GRAY, " [SOURCE]");
	output_char(out, '\n');
}

void columns_print(struct columns *columns, struct output *out, const struct row *row)
{
	for (size_t i = 0; i < columns->fields.count; i++) {
		output_char(out, ' ');
		((const struct column *)columns->fields.fields[i])->print(columns, out, row);
	}
	if (columns->fields.count)
		output_text(out, " | ");
}

void columns_print_blank(const struct columns *columns, struct output *out)
{
	for (size_t i = 0; i < columns->fields.count; i++)
		output_spaces(out, 1 + strlen(columns->fields.fields[i]->title));
	if (columns->fields.count)
		output_text(out, " | ");
}

#include "cmds/replay/columns.h"

#include "trace/id_table.h"
#include "trace/range.h"

#define TASK_NAME_WIDTH 15
#define ADDRESS_WIDTH 12

struct column {
	struct field field;
	char *(*put)(char *to, struct columns *columns, const struct row *row);
};

static char *put_duration_column(char *to, struct columns *columns, const struct row *row)
{
	return row->is_backtrace ? put_literal(to, " backtrace")
				 : put_duration(to, columns->markup, row->duration);
}

static char *put_tid(char *to, struct columns *columns, const struct row *row)
{
	const struct fragment *known = fragment_find(&columns->tids, row->task->id);
	return put_fragment(to, known ? known
				      : fragment_set(&columns->tids, row->task->id, "[%7u]", row->task->tid));
}

static char *put_address(char *to, struct columns *columns, const struct row *row)
{
	if (row->is_event)
		return put_spaces(to, ADDRESS_WIDTH);
	return put_hex_padded(to, trace_function_address(columns->trace, row->task->session, row->function),
			      ADDRESS_WIDTH);
}

static char *put_time(char *to, struct columns *columns G_GNUC_UNUSED, const struct row *row)
{
	return put_timestamp(to, row->time, 8);
}

static char *put_delta(char *to, struct columns *columns, const struct row *row)
{
	id_table_reach(columns->previous_times, columns->thread_count, row->task->thread);
	uint64_t previous = columns->previous_times[row->task->thread];
	if (!row->is_backtrace)
		columns->previous_times[row->task->thread] = row->time;
	return put_duration(to, columns->markup, previous ? row->time - MIN(previous, row->time) : 0);
}

static char *put_elapsed(char *to, struct columns *columns, const struct row *row)
{
	// A recording that is being followed may have been empty when it was opened.
	if (!columns->start_time)
		columns->start_time = trace_start_time(columns->trace);
	return put_duration(to, columns->markup, row->time - MIN(columns->start_time, row->time));
}

// Names are interned or constant, so their address tells whether it is the same one again.
static char *put_right_aligned(char *to, enum markup markup, struct aligned_name *last, const char *name,
			       size_t width)
{
	if (G_UNLIKELY(name != last->name)) {
		size_t size = strnlen(name, width);
		last->name = name;
		last->size =
			put_escaped(put_spaces(last->text, width - size), markup_escape(markup), name, size) -
			last->text;
	}
	return put_fragment(to, &(struct fragment){ last->text, last->size });
}

static char *put_task(char *to, struct columns *columns, const struct row *row)
{
	return put_right_aligned(to, columns->markup, &columns->task, row->task->name, TASK_NAME_WIDTH);
}

static char *put_module(char *to, struct columns *columns, const struct row *row)
{
	const char *name = row->is_event ? "" : "[event]";
	if (!row->is_event && !function_is_off_cpu(row->function)) {
		const struct trace_module *module = trace_function(columns->trace, row->function)->module;
		name = module ? module->name : "[unknown]";
	}
	return put_right_aligned(to, columns->markup, &columns->module, name, MODULE_WIDTH);
}

#define COLUMN(word, heading, printer, text) \
	(&(const struct column){ { .name = (word), .title = (heading), .help = (text) }, (printer) }.field)

// A title is as wide as its column.
const struct field_view replay_view = {
	.fields =
		(const struct field *const[]){
			COLUMN("duration", " DURATION ", put_duration_column, "How long the call took"),
			COLUMN("tid", "   TID   ", put_tid, "Thread id"),
			COLUMN("addr", "   ADDRESS  ", put_address, "Where the function was loaded"),
			COLUMN("time", "     TIMESTAMP    ", put_time, "The recording's clock, in seconds"),
			COLUMN("delta", " TIMEDELTA", put_delta, "Time since the thread's previous line"),
			COLUMN("elapsed", "  ELAPSED ", put_elapsed, "Time since the start"),
			COLUMN("task", "      TASK NAME", put_task, "Thread name"),
			COLUMN("module", "     MODULE NAME", put_module, "The file that the function is in"),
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

struct error *columns_init(struct columns *columns, const struct options *options, struct trace *trace,
			   enum markup markup)
{
	*columns = (struct columns){ .trace = trace, .markup = markup };
	struct error *err = select_fields(options, &columns->fields);
	columns->are_default = columns->fields.count == 2 &&
			       columns->fields.fields[0] == replay_view.fields[0] &&
			       columns->fields.fields[1] == replay_view.fields[1];
	return err;
}

void columns_clear(struct columns *columns)
{
	g_clear_pointer(&columns->previous_times, g_free);
	fragments_clear(&columns->tids);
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
	char *to = output_reserve(out, columns->fields.count * COLUMN_MAX);
	for (size_t i = 0; i < columns->fields.count; i++)
		to = ((const struct column *)columns->fields.fields[i])
			     ->put(put_literal(to, " "), columns, row);
	output_commit(out, columns->fields.count ? put_literal(to, " | ") : to);
}

void columns_print_blank(const struct columns *columns, struct output *out)
{
	for (size_t i = 0; i < columns->fields.count; i++)
		output_spaces(out, 1 + strlen(columns->fields.fields[i]->title));
	if (columns->fields.count)
		output_text(out, " | ");
}

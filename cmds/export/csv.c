// One row for each call, written when the call ends.

#include "cmds/export/export.h"
#include "cmds/fragments.h"
#include "cmds/timeline/annotations.h"

#define NUMBER_COLUMNS 8
#define DECIMAL_MAX 21

struct csv {
	struct export *export;
	struct walk *walk;
	struct fragments functions;
	GHashTable *arguments; // of the open calls but the latest, by id
	GString *latest_arguments;
	uint64_t latest_id; // whose they are, or 0
	uint64_t call_count;
};

static const struct fragment *describe_function(struct csv *csv, uint32_t id)
{
	const struct trace_function *function = trace_function(csv->export->trace, id);
	g_autofree char *name = escape_csv_cell(trace_function_name(csv->export->trace, id));
	g_autofree char *module = escape_csv_cell(function->module ? function->module->name : "");
	char *to = stpcpy(fragment_reserve(&csv->functions, strlen(name) + strlen(module)), name);
	return fragment_commit(&csv->functions, id, put_literal(stpcpy(put_literal(to, ","), module), ","));
}

static const char *status_of(const struct event *leave)
{
	if (leave->flags & EVENT_UNFINISHED)
		return "unfinished";
	if (leave->flags & EVENT_UNWOUND)
		return "unwound";
	if (leave->flags & (EVENT_INHERITED | EVENT_UNCOUNTED | EVENT_UNSEEN))
		return "partial";
	return leave->flags & EVENT_INFERRED ? "estimated" : "returned";
}

// A negative number is not a formula, and a database should see it as a number.
static void print_value(struct output *out, const char *text)
{
	if (strchr(text, '\t')) { // the one control character that the text of a value keeps
		g_autofree char *cell = escape_csv_cell(text);
		output_printf(out, ",%s", cell);
		return;
	}
	const char *digits = text + (*text == '-');
	bool is_number = !digits[strspn(digits, "0123456789.")];
	char *to = put_literal(output_reserve(out, csv_cell_room(strlen(text))), ",");
	output_commit(out, is_number ? stpcpy(to, text) : put_csv_cell(to, text));
}

static void hold_arguments(struct csv *csv, struct event enter)
{
	if (csv->latest_id)
		g_hash_table_insert(csv->arguments, GSIZE_TO_POINTER(csv->latest_id),
				    g_strdup(csv->latest_arguments->str));
	annotation_write(csv->export->options, csv->walk, &enter, ANNOTATION_ARGUMENTS,
			 csv->latest_arguments);
	csv->latest_id = enter.frame->word;
}

static void print_details(struct csv *csv, struct event leave)
{
	struct output *out = csv->export->out;
	output_text(out, status_of(&leave));
	if (leave.frame->word == csv->latest_id) {
		print_value(out, csv->latest_arguments->str);
		csv->latest_id = 0;
	} else {
		g_autofree void *arguments = NULL;
		g_hash_table_steal_extended(csv->arguments, GSIZE_TO_POINTER(leave.frame->word), NULL,
					    &arguments);
		print_value(out, arguments ? arguments : "");
	}
	annotation_write(csv->export->options, csv->walk, &leave, ANNOTATION_RETVAL, csv->export->scratch);
	print_value(out, csv->export->scratch->str);
	output_char(out, '\n');
}

static inline void print_row(struct csv *csv, const struct event *leave, bool may_have_arguments)
{
	const struct trace_task *task = walk_task(csv->walk);
	const struct fragment *function = fragment_find(&csv->functions, leave->function);
	if (!function)
		function = describe_function(csv, leave->function);
	const uint64_t numbers[NUMBER_COLUMNS] = {
		leave->frame->word,           leave->frame[-1].word, task->pid,       task->tid,
		walk_depth(csv->walk, leave), leave->frame->start,   leave->duration, event_self_time(leave),
	};
	struct output *out = csv->export->out;
	char *to = output_reserve(out, NUMBER_COLUMNS * DECIMAL_MAX + function->size);
	for (size_t i = 0; i < NUMBER_COLUMNS; i++)
		to = put_literal(put_uint(to, numbers[i]), ",");
	output_commit(out, put_fragment(to, function));
	if (leave->flags || leave->details || may_have_arguments)
		print_details(csv, *leave);
	else
		output_text(out, "returned,,\n");
}

struct error *export_csv(struct export *export, struct walk *walk)
{
	g_autoptr(GHashTable) arguments = g_hash_table_new_full(NULL, NULL, NULL, g_free);
	g_autoptr(GString) latest = g_string_new(NULL);
	struct csv csv = {
		.export = export, .walk = walk, .arguments = arguments, .latest_arguments = latest
	};
	output_text(export->out, "id,parent_id,pid,tid,depth,start_ns,duration_ns,self_ns,function,module,"
				 "status,arguments,retval\n");
	bool has_arguments = false;
	struct event event;
	while (!output_failed(export->out) && walk_next(walk, &event)) {
		if (event.kind == EVENT_ENTER) {
			event.frame->word = ++csv.call_count;
			if (!event.details)
				continue;
			has_arguments = true;
			hold_arguments(&csv, event);
		} else if (event.kind == EVENT_LEAVE) {
			print_row(&csv, &event, has_arguments);
		} else if (event.kind == EVENT_COUNT) {
			export->counted_calls += event.details->count;
		}
	}
	fragments_clear(&csv.functions);
	return NULL;
}
